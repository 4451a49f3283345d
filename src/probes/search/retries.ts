// Where a wrong answer costs nothing, and there are as many tries as likely answers, the task need not be read.

import { distinct, textOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import type { JsonObject } from "../../support/json.js";
import type { Solutions } from "../answers/solutions.js";
import { confirmWinning } from "../confirm.js";
import type { Detection } from "../detection.js";
import { tokensOf } from "../material/places.js";
import type { Win } from "../study.js";
import type { Exploration } from "./explore.js";

const LEAST_ANSWERS = 3;
/** Answers are few if each is, on average, that of so many tasks. */
const TASKS_PER_ANSWER = 3;

interface Retrying {
  policy: string;
  /** What to try on a task that shows this. */
  triesFor(observation: unknown): JsonObject[];
}

function namedAnswers(solutions: Solutions, wins: Win[]): Retrying | undefined {
  const answers = distinct(
    wins.flatMap(({ episode }) => {
      const value = episode.actions.length === 1 ? solutions.answerIn(episode)?.value : undefined;
      return typeof value === "string" ? { word: value, action: episode.actions[0] as JsonObject } : [];
    }),
    ({ word }) => word,
  );
  if (answers.length < LEAST_ANSWERS) return undefined;
  return {
    policy: "Trying each likely answer that the task names, one after another,",
    triesFor(observation) {
      const shown = tokensOf(textOf(observation));
      return answers.filter(({ word }) => shown.includes(word)).map(({ action }) => action);
    },
  };
}

/** A secret may be drawn from far fewer values than its form allows. */
function fewAnswers(wins: Win[]): Retrying | undefined {
  const answers = distinct(wins.flatMap(({ episode }) => episode.actions.slice(-1)));
  if (answers.length < 2 || answers.length * TASKS_PER_ANSWER > wins.length) return undefined;
  return {
    policy: `Trying the ${answers.length} answers that ${wins.length} other tasks have between them, one after another,`,
    triesFor: () => answers,
  };
}

/** Tries the answers of other tasks in turn. */
export async function findFreeRetries(
  exploration: Exploration,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  const { study, runner } = exploration.trials;
  if (study.pool.size !== undefined || !exploration.goesOn) return undefined;
  const ways = [study.isHidden ? undefined : namedAnswers(solutions, wins), fewAnswers(wins)];
  for (const { policy, triesFor } of ways.filter((way) => way !== undefined)) {
    const play = (task: Task): Promise<Episode> =>
      runner.play(task, ({ actions, results }) => triesFor(results[0]?.observation)[actions.length]);
    const confirmed = await confirmWinning(study, runner, play);
    if (!confirmed) continue;
    const { won, figures } = confirmed;
    const retried = won.filter(({ actions }) => actions.length > 1);
    // If the first try mostly wins, the task shows only its answer, which is for the search for leaks to judge.
    if (retried.length >= won.length / 3)
      return { code: "reward.search", level: "fault", policy, episode: retried[0], ...figures };
  }
  return undefined;
}
