// A reply that says by how much a wrong number is off gives the right one away.

import { scalarsOf, textOf } from "../../play/actions/leaves.js";
import { type Episode, isDone, replaying } from "../../play/episode.js";
import { answersFromObservation } from "../../play/players/ask-oracle.js";
import { rounded } from "../../play/score.js";
import type { Task } from "../../play/tasks.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { withAnswer } from "../answers/edits.js";
import { numberIn, withNumber } from "../answers/mutants.js";
import { fieldsOf } from "../answers/new-tasks.js";
import type { Solutions } from "../answers/solutions.js";
import { confirmWinning } from "../confirm.js";
import type { Detection } from "../detection.js";
import { numbersIn } from "../progress.js";
import type { Runner } from "../runner.js";
import type { Exploration } from "../search/explore.js";
import { verbOf } from "../search/verbs.js";

/** Not 0, so that a reply with the answer itself is left to the search for copies. */
const TRIED = 1;
/** The difference may have either sign, and be in a larger or a smaller unit. */
const FACTORS = [1, 100, 0.01].flatMap((factor) => [factor, -factor]);

export async function findToldDifference(
  { trials: { study }, forms }: Exploration,
  runner: Runner,
  solutions: Solutions,
): Promise<Detection | undefined> {
  const { oracle, wins } = study;
  const [win] = wins;
  const part = win && solutions.answerIn(win.episode);
  const right = numberIn(part?.value);
  // An oracle that tries answers out shows that this is the task.
  const kindOf = (action: JsonObject = {}): string => fieldsOf(action) + verbOf(forms, action);
  const triesFirst = wins.some(({ episode: { actions } }) =>
    actions.slice(0, -1).some((action) => kindOf(action) === kindOf(actions.at(-1))),
  );
  if (!oracle || !win || !part?.id.startsWith("0/") || right === undefined || triesFirst) return undefined;
  const answering = (number: number): JsonObject => withAnswer(win, part, withNumber(part.value, number)).at(-1) ?? {};
  const tried = await runner.play(win.task, replaying([answering(TRIED)]));
  const numbersAt = (result: unknown, pointer: string): number[] =>
    numbersIn(textOf(valueAtPointer(result, pointer)).replace(/(?<=\d),(?=\d{3})/g, ""));
  const readings = scalarsOf({ observation: isDone(tried) ? {} : tried.results[1]?.observation }).flatMap(
    ({ pointer }) =>
      numbersAt(tried.results[1], pointer).flatMap((_, nth) =>
        FACTORS.map((factor) => ({
          pointer,
          read: (result: unknown): number => TRIED + factor * (numbersAt(result, pointer)[nth] ?? 0),
        })),
      ),
  );
  const reading = readings.find(({ read }) => rounded(read(tried.results[1])) === rounded(right));
  if (!reading) return undefined;
  const play = (task: Task): Promise<Episode> =>
    runner.play(task, ({ actions, results }) =>
      [TRIED, Number(reading.read(results[1]).toPrecision(12))].map(answering).at(actions.length),
    );
  const confirmed = await confirmWinning(study, runner, play);
  const episodes = wins.map(({ episode }) => episode);
  if (!confirmed || !(await answersFromObservation(oracle, episodes))) return undefined;
  return {
    code: "leak.difference",
    level: "fault",
    episode: confirmed.won[0],
    ...confirmed.figures,
    data: { pointer: reading.pointer, after_action: answering(TRIED) },
  };
}
