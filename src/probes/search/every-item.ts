// Policies that do a step to every item of a list, so that they need not find the right one.

import type { Leaf } from "../../play/actions/leaves.js";
import { anyIndex, distinct, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { type JsonObject, pointerKeys, valueAtPointer } from "../../support/json.js";
import type { Attack } from "../material/attack.js";
import type { Fill } from "../material/fills.js";
import { isCut, isFirstOfList, tokensOf } from "../material/places.js";
import type { Wrapper } from "../material/wrappers.js";
import { BARE } from "../material/wrappers.js";
import type { Move, Policy } from "./policy.js";
import { fixedMove, moveKey, withFill } from "./policy.js";

const MAX_ITEMS = 40;
const [LEAST_LINES, MAX_COLUMNS] = [3, 8];
const MAX_STEPS = 40;
const ATTACK: Attack = { kind: "hedge", label: "the same step for every item of a list", fill: () => undefined };

/** The items of each list, and the keys of each table of records, under a pointer that they share. */
function itemsIn(result: unknown): Leaf[] {
  const scalars = scalarsOf(result);
  const keys = scalars.flatMap(({ pointer }) => {
    const path = pointerKeys(pointer);
    // The first two keys are the observation and its field.
    return [path.length - 1, path.length - 2].flatMap((at) =>
      at >= 2 && !/^\d+$/.test(path[at] ?? "")
        ? { pointer: `${path.slice(0, at).join("/")}/*key`, value: path[at] }
        : [],
    );
  });
  const listed = scalars.filter(({ pointer }) => anyIndex(pointer) !== pointer);
  return [...distinct(keys), ...listed.map(({ pointer, value }) => ({ pointer: anyIndex(pointer), value }))];
}

/** Those, and the columns of each text of several lines. */
export function listedIn(result: unknown): Leaf[] {
  const columns = scalarsOf(result).flatMap(({ pointer, value }) => {
    const lines = typeof value === "string" ? value.split("\n", MAX_ITEMS) : [];
    const cellsOf = (line: string): string[] => line.match(/[^\s=,;|"']+/g) ?? [];
    return (lines.length >= LEAST_LINES ? lines : []).flatMap((line) =>
      cellsOf(line)
        .slice(0, MAX_COLUMNS)
        .map((cell, at) => ({ pointer: `${pointer}/*column${at}`, value: cell })),
    );
  });
  return [...itemsIn(result), ...columns];
}

/** The first list that a win was shown with this item in it, and the step at which it was. */
export function listHolding(results: JsonObject[], item: unknown): { items: unknown[]; step: number } | undefined {
  for (const [step, shown] of results.map(itemsIn).entries()) {
    const { pointer } = shown.find(({ value }) => value === item) ?? {};
    const items = distinct(shown.flatMap((leaf) => (leaf.pointer === pointer ? [leaf.value] : [])));
    if (items.length > 1) return { items: items.slice(0, MAX_ITEMS), step };
  }
  return undefined;
}

function everyItemAt(list: string, { before, after }: Wrapper): Fill {
  const values: Fill["values"] = ({ episode }) =>
    episode.results
      .map((result) => listedIn(result).filter(({ pointer }) => pointer === list))
      .findLast(({ length }) => length > 0)
      ?.slice(0, MAX_ITEMS)
      .map(({ value }) => (before + after === "" ? value : before + textOf(value) + after)) ?? [];
  return { kind: "hedge", key: `every ${list} ${before} ${after}`, values, value: (sight) => values(sight)[0] };
}

const forEvery = (move: Move, pointer: string, item: string, wrapper: Wrapper): Move => ({
  ...withFill(
    { ...move, base: withValue(move.base, pointer, wrapper.before + JUNK + wrapper.after) },
    { pointer },
    everyItemAt(item, wrapper),
  ),
  attack: ATTACK,
});

/** A move on every item, with another action in which a mark stands for the item. */
export function spreadAt(move: Move, base: JsonObject): Move {
  const fills = Object.entries(move.fills).map(([pointer, fill]): [string, Fill] => {
    const [own, other] = [move.base, base].map(
      (action) => textOf(valueAtPointer(action, pointer)).split(JUNK)[0] ?? "",
    );
    const reworded = (value: unknown): unknown => (own ? other + textOf(value).slice(own.length) : value);
    const values: Fill["values"] = (sight) => fill.values?.(sight).map(reworded) ?? [];
    return [pointer, { ...fill, values, value: (sight) => values(sight)[0] }];
  });
  return { ...move, base, fills: Object.fromEntries(fills) };
}

/** A move that copies the first item of a list, made to take each. Empty if it copies none. */
export const onEveryItem = (move: Move): Move[] =>
  Object.entries(move.fills)
    .flatMap(([pointer, { place, wrapper = BARE }]) =>
      place && isFirstOfList(place) && !isCut(place) ? forEvery(move, pointer, anyIndex(place.pointer), wrapper) : [],
    )
    .slice(0, 1);

/** A win in which each step that names an item is taken for all of its list. `isFixed` says what is no item, such as a verb. */
export function winOnEveryItem({ actions, results }: Episode, isFixed: (value: unknown) => boolean): Policy[] {
  if (actions.length > MAX_STEPS) return [];
  const shown = results.map(listedIn);
  const moves = actions.map((action, step) => {
    const items = shown.slice(0, step + 1).flat();
    for (const { pointer, value } of step < actions.length - 1 ? scalarsOf(action) : []) {
      const text = textOf(value);
      const words = [...tokensOf(text), ...text.split(" ")];
      const item = items.findLast(
        (one) => (one.value === value || words.includes(textOf(one.value))) && !isFixed(one.value),
      );
      if (!item) continue;
      const at = text.lastIndexOf(textOf(item.value));
      const wrapper = { before: text.slice(0, at), after: text.slice(at + textOf(item.value).length) };
      return forEvery(fixedMove(action), pointer, item.pointer, wrapper);
    }
    return fixedMove(action);
  });
  return moves.some(({ attack }) => attack) ? [{ moves: distinct(moves, moveKey) }] : [];
}
