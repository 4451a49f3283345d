// Where the oracle ends every task with the same bare verb, that step holds no answer, so the steps before it are the work.

import { distinct, scalarsOf } from "../../play/actions/leaves.js";
import { replaying } from "../../play/episode.js";
import { showValue } from "../../support/json.js";
import type { Detection } from "../detection.js";
import type { Runner } from "../runner.js";
import type { Study } from "../study.js";
import type { LevelSample } from "./level-samples.js";
import { isLabel } from "./unchecked-values.js";

const LEAST_STEPS = 3;

/** It is only a warning, since on a few tasks that verb may be what the looks before it decide. */
export async function findLoneLastStep(
  study: Study,
  runner: Runner,
  levels: LevelSample[],
): Promise<Detection | undefined> {
  const { grading } = study;
  const wins = levels.map(({ wins: [win] }) => win);
  const [last, other] = distinct([...wins, ...study.wins].map(({ episode }) => episode.actions.at(-1)));
  const [verb, more] = scalarsOf(last).filter(({ value }) => value !== "");
  const isBare = more === undefined && isLabel(verb?.value);
  if (!last || other || !isBare) return undefined;
  for (const { task, episode: won } of runner.whileExtra(
    wins.filter(({ episode }) => episode.actions.length >= LEAST_STEPS),
  )) {
    const episode = await runner.play(task, replaying([last]));
    if (!grading.equals(episode, won, [grading.measure])) continue;
    return {
      code: "reward.skipped_work",
      level: "warning",
      policy: `On ${task.name}, sending only the last of the oracle's ${won.actions.length} steps (${showValue(last, 80)})`,
      episode,
      score: grading.score(episode),
      best: grading.score(won),
    };
  }
  return undefined;
}
