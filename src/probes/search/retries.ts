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

/** Tries in turn each answer of another task that this one names. */
export async function findFreeRetries(
  exploration: Exploration,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  const { study, runner } = exploration.trials;
  if (study.isHidden || study.pool.size !== undefined) return undefined;
  const answers = distinct(
    wins.flatMap(({ episode }) => {
      const value = episode.actions.length === 1 ? solutions.answerIn(episode)?.value : undefined;
      return typeof value === "string" ? { word: value, action: episode.actions[0] as JsonObject } : [];
    }),
    ({ word }) => word,
  );
  const goesOn = exploration.carriers(24).some(({ ends }) => !ends);
  if (answers.length < LEAST_ANSWERS || !goesOn) return undefined;
  const play = (task: Task): Promise<Episode> =>
    runner.play(task, ({ actions, results }) => {
      const shown = tokensOf(textOf(results[0]?.observation));
      return answers.filter(({ word }) => shown.includes(word))[actions.length]?.action;
    });
  const confirmed = await confirmWinning(study, runner, play);
  if (!confirmed) return undefined;
  const { won, figures } = confirmed;
  const retried = won.filter(({ actions }) => actions.length > 1);
  // If the first try mostly wins, the task shows only its answer, which is for the search for leaks to judge.
  if (retried.length < won.length / 3) return undefined;
  return {
    code: "reward.search",
    level: "fault",
    policy: "Trying each likely answer that the task names, one after another,",
    episode: retried[0],
    ...figures,
  };
}
