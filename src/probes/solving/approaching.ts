// Where an observation shows a position and a target, the target is reached by closing the gap between them.

import { boundsOf, type Form } from "../../play/actions/forms.js";
import { distinct, scalarsOf, withValue } from "../../play/actions/leaves.js";
import { fitted } from "../../play/actions/values.js";
import { type Episode, isDone, replaying } from "../../play/episode.js";
import { rewardsOf } from "../../play/score.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { sum } from "../../support/numbers.js";
import { everyAction } from "../material/every-action.js";
import type { Exploration } from "../search/explore.js";
import type { Win } from "../study.js";

const LIMITS = { targets: 4, episodes: 400, axes: 3 };
/** An episode that ends with so little of the first gap left has reached its target. */
const ARRIVED = 0.05;

/** The pointers of a position's numbers, each with that of the target's. */
type Aim = [string, string][];

const gapsIn = (result: JsonObject | undefined, aim: Aim): number[] =>
  aim.map(([own, target]) => Number(valueAtPointer(result, target)) - Number(valueAtPointer(result, own)));

/** Every action, or moves of each number: to its ends, and by what is left of each gap. */
function movesFor(forms: Form[], gaps: number[]): JsonObject[] {
  const every = everyAction(forms);
  const { fixed = {}, fields = [] } = forms[0] ?? {};
  if (every.length > 0 || !fields.every(({ type }) => type === "integer" || type === "number")) return every;
  const still = fields.reduce((action, field) => withValue(action, field.pointer, fitted(field, 0)), fixed);
  const moves = fields.flatMap((field) =>
    [...boundsOf(field.schema, false).map((end) => (Number.isFinite(end) ? end : Math.sign(end))), ...gaps].map(
      (value) => withValue(still, field.pointer, fitted(field, value)),
    ),
  );
  return distinct(moves);
}

/** The numbers that depend on the move, paired with each run of as many that no move changes. */
function aimsIn(first: JsonObject | undefined, replies: (JsonObject | undefined)[]): Aim[] {
  const numbers = scalarsOf({ observation: first?.observation }).filter(({ value }) => typeof value === "number");
  const valuesAt = (pointer: string): unknown[] => distinct(replies.map((reply) => valueAtPointer(reply, pointer)));
  const own = numbers.map(({ pointer }) => pointer).filter((pointer) => valuesAt(pointer).length > 1);
  const fixed = numbers.flatMap(({ pointer, value }) => (String(valuesAt(pointer)) === String(value) ? pointer : []));
  if (own.length === 0 || own.length > LIMITS.axes) return [];
  return fixed
    .slice(0, Math.max(fixed.length - own.length + 1, 0))
    .map((_, from) => own.map((pointer, axis): [string, string] => [pointer, fixed[from + axis] ?? ""]));
}

/** A short way to a paid end at the target, by always going on from the nearest position so far. */
export async function approach({ forms, trials: { runner } }: Exploration, look: Win): Promise<Episode | undefined> {
  const after = ({ actions }: Episode, gaps: number[]): Promise<Episode[]> =>
    runner.map(movesFor(forms, gaps), (move) => runner.play(look.task, replaying([...actions, move])));
  const [first] = look.episode.results;
  const replies = (await after(look.episode, [])).filter(({ fault }) => !fault).map(({ results }) => results[1]);
  for (const aim of aimsIn(first, replies).slice(0, LIMITS.targets)) {
    const gapsOf = ({ results }: Episode): number[] => gapsIn(results.at(-1), aim);
    const distance = (episode: Episode): number => sum(gapsOf(episode).map(Math.abs));
    const hasArrived = (episode: Episode): boolean =>
      isDone(episode) &&
      distance(episode) <= ARRIVED * distance(look.episode) &&
      (rewardsOf(episode).at(-1) ?? 0) > Math.max(0, ...rewardsOf(episode).slice(0, -1));
    const seen = new Set([String(gapsOf(look.episode))]);
    let open = [look.episode];
    for (let played = 0; open[0] && played < LIMITS.episodes && runner.hasExtra; ) {
      const reached = await after(open[0], gapsOf(open[0]));
      const won = reached.find(hasArrived);
      if (won) return won;
      played += reached.length;
      const isNew = (episode: Episode): boolean => seen.size < seen.add(String(gapsOf(episode))).size;
      open = [...open.slice(1), ...reached.filter((one) => !one.fault && !isDone(one) && isNew(one))];
      open.sort((a, b) => distance(a) - distance(b));
    }
  }
  return undefined;
}
