// Other actions played on the task of a win, and compared with it.

import { type Episode, replaying } from "../../play/episode.js";
import type { Measure } from "../../play/score.js";
import type { JsonObject } from "../../support/json.js";
import type { Runner } from "../runner.js";
import { playOnTaskOf, type Study, type Win } from "../study.js";

/** Their episode, if it earns what the win did. */
export async function winningReplay(
  study: Study,
  runner: Runner,
  win: Win,
  actions: JsonObject[],
  measures?: readonly Measure[],
): Promise<Episode | undefined> {
  const episode = await playOnTaskOf(study, runner, win, replaying(actions));
  return episode && study.grading.equals(episode, win.episode, measures) ? episode : undefined;
}

/** Their episode, if it has no fault and earns under half of what the win did. */
export async function losingReplay(
  study: Study,
  runner: Runner,
  win: Win,
  actions: JsonObject[],
): Promise<Episode | undefined> {
  const episode = await playOnTaskOf(study, runner, win, replaying(actions));
  return episode && !episode.fault && study.grading.earnsUnderHalf(episode, win.episode) ? episode : undefined;
}
