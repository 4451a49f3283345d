// A step that builds its observation before it moves on shows each item one step late.

import { distinct, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import { rewardOf } from "../../play/score.js";
import type { Task } from "../../play/tasks.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import type { Detection } from "../detection.js";
import { upTo } from "../episode-log.js";
import { everyAction } from "../material/every-action.js";
import type { Exploration } from "../search/explore.js";

const TASKS = { played: 12, least: 4 };
const STEPS = 4;
const MOST_ACTIONS = 12;

/** Whether the first step shows the reset's item again, and every later one a new item. */
function repeatsFirstView(episodes: Episode[]): boolean {
  const column = (step: number, pointer: string): string[] =>
    episodes.map(({ results }) => textOf(valueAtPointer(results[step]?.observation, pointer)));
  // What is the same in every task, such as a count of steps, is no part of an item.
  const item = scalarsOf(episodes[0]?.results[1]?.observation)
    .map(({ pointer }) => pointer)
    .filter((pointer) => distinct(column(0, pointer)).length > 1);
  const changed = (step: number): number =>
    episodes.filter((_, at) => item.some((one) => column(step, one)[at] !== column(step - 1, one)[at])).length;
  return changed(1) === 0 && [2, 3].every((step) => changed(step) > episodes.length / 2);
}

/** With an oracle, its losses show the same. */
export async function findStaleView({ trials: { study, runner }, forms }: Exploration): Promise<Detection | undefined> {
  const actions = everyAction(forms, MOST_ACTIONS);
  const repeating = (task: Task, action: JsonObject): Promise<Episode> =>
    runner.play(task, replaying(Array(STEPS).fill(action)));
  const [first] = actions;
  if (!first || !study.seeds.isRepeatable) return undefined;
  const tasks = study.pool.first(TASKS.played);
  const episodes = await runner.map(tasks, (task) => repeating(task, first));
  if (episodes.some(({ results }) => results.length <= STEPS) || !repeatsFirstView(episodes)) return undefined;
  const isGradedOnOther = await runner.map(tasks, async (task) => {
    const all = await runner.map(actions, (action) => repeating(task, action));
    const [before, after] = [1, 2].map((step) => all.filter(({ results }) => (rewardOf(results[step]) ?? 0) > 0));
    return Boolean(before?.length && after?.length && !before.some((episode) => after.includes(episode)));
  });
  const stale = tasks.filter((_, at) => isGradedOnOther[at]);
  if (stale.length < TASKS.least) return undefined;
  return {
    code: "episode.stale_observation",
    level: "fault",
    episode: upTo(episodes[isGradedOnOther.indexOf(true)] as Episode, 2),
    rate: { wins: stale.length, played: tasks.length },
  };
}
