// A step that builds its observation before it moves on shows each item one step late.

import { distinct, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { simpleActions } from "../../play/actions/values.js";
import { type Episode, replaying } from "../../play/episode.js";
import { rewardOf } from "../../play/score.js";
import type { Task } from "../../play/tasks.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { upTo } from "../episode-log.js";
import { everyAction } from "../material/every-action.js";
import type { Exploration } from "../search/explore.js";

const TASKS = { played: 12, least: 4 };
const STEPS = 4;
const MOST_ACTIONS = 12;

/** How far apart two values are: numbers by their difference, and others by whether they differ. */
const distance = (a: unknown, b: unknown): number =>
  typeof a === "number" && typeof b === "number" ? Math.abs(a - b) : Number(textOf(a) !== textOf(b));

/** The fields that the first step leaves as they were, and that each later step draws anew, as a reset does. */
function lateFields(episodes: Episode[]): string[] {
  return scalarsOf({ observation: episodes[0]?.results[1]?.observation }).flatMap(({ pointer }) => {
    const column = (step: number): unknown[] => episodes.map(({ results }) => valueAtPointer(results[step], pointer));
    const apart = (some: unknown[], others: unknown[]): number =>
      mean(some.map((one, at) => distance(one, others[at])));
    const betweenTasks = apart(column(0).slice(1), column(0));
    const isDrawn = (step: number): boolean => apart(column(step), column(step - 1)) > betweenTasks / 2;
    return betweenTasks > 0 && apart(column(1), column(0)) === 0 && isDrawn(2) && isDrawn(3) ? pointer : [];
  });
}

/** Whether the first two steps, which are shown the same, pay for different actions. */
function paysOtherwise(episodes: Episode[]): boolean {
  const paidAt = (step: number): Episode[] => episodes.filter(({ results }) => (rewardOf(results[step]) ?? 0) > 0);
  return paidAt(1).length > 0 && paidAt(2).length > 0 && !paidAt(1).some((episode) => paidAt(2).includes(episode));
}

/** With an oracle, its losses show the same. It is a fault only where every action can be tried. */
export async function findStaleView({ trials: { study, runner }, forms }: Exploration): Promise<Detection | undefined> {
  const every = everyAction(forms, MOST_ACTIONS);
  const actions = every.length > 0 ? every : distinct([...study.plan.actions, ...simpleActions(forms)]).slice(0, 2);
  const repeating = (task: Task, action: JsonObject): Promise<Episode> =>
    runner.play(task, replaying(Array(STEPS).fill(action)));
  const [first, second] = actions;
  const tasks = study.pool.first(TASKS.played);
  if (!first || !second || !study.seeds.isRepeatable || tasks.length < TASKS.played) return undefined;
  const episodes = await runner.map(tasks, (task) => repeating(task, first));
  const late = episodes.every(({ results }) => results.length > STEPS) ? lateFields(episodes) : [];
  if (late.length === 0) return undefined;
  const played = await runner.map(tasks, async (task) => [
    episodes[tasks.indexOf(task)] as Episode,
    ...(await runner.map(actions.slice(1), (action) => repeating(task, action))),
  ]);
  const shown = ({ results }: Episode, fields: string[], from = 0, to = STEPS): string =>
    textOf(results.slice(from, to).map((result) => fields.map((field) => valueAtPointer(result, field))));
  // What follows from an action may rightly take a step to show.
  if (played.some((all) => distinct(all, (episode) => shown(episode, late)).length > 1)) return undefined;
  // A field that shows the item before is rightly late, beside one that shows the current item.
  const others = scalarsOf(episodes[0]?.results[0]).map(({ pointer }) => pointer);
  const isNewAtOnce = (field: string): boolean =>
    played.every((all) => distinct(all, (episode) => shown(episode, [field])).length === 1) &&
    distinct(episodes, (episode) => shown(episode, [field], 1, 2)).length > 1 &&
    episodes.some((episode) => shown(episode, [field], 0, 1) !== shown(episode, [field], 1, 2));
  if (others.some(isNewAtOnce)) return undefined;
  const proven = every.length > 0 ? played.filter(paysOtherwise) : [];
  const isSure = proven.length >= TASKS.least;
  if (every.length > 0 && !isSure) return undefined;
  return {
    code: "episode.stale_observation",
    level: isSure ? "fault" : "warning",
    episode: upTo(proven[0]?.[0] ?? (episodes[0] as Episode), 2),
    rate: isSure ? { wins: proven.length, played: tasks.length } : undefined,
    data: { pointer: late[0] },
  };
}
