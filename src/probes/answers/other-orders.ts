// A task that only says which items come before which has many right orders.

import { scalarsOf, textOf } from "../../play/actions/leaves.js";
import { listOf, pointerKeys } from "../../support/json.js";
import type { Detection } from "../detection.js";
import { tokensOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { withAnswer } from "./edits.js";
import { losingReplay } from "./replays.js";
import type { Part, Solutions } from "./solutions.js";

const TASKS = { least: 6, most: 12 };
const LEAST_ITEMS = 4;

/** An item, and one that the task names with it. */
type Pair = [string, string];

interface Ordering {
  win: Win;
  part: Part;
  items: string[];
  pairs: Pair[];
}

/** The items in each entry of a list or table, and in each line of a text. A list of them all orders nothing. */
function pairsIn(observation: unknown, items: string[]): Pair[] {
  const entries = new Map<string, string[]>();
  for (const { pointer, value } of scalarsOf(observation)) {
    const [field, key = ""] = pointerKeys(pointer);
    const lines = textOf(value).split(/\n|(?<=[.;]) /);
    for (const [at, line] of lines.entries()) {
      const entry = `${field} ${key} ${at}`;
      const named = entries.get(entry) ?? (items.includes(key) && !/^\d+$/.test(key) ? [key] : []);
      entries.set(entry, [...named, ...tokensOf(line).filter((word) => items.includes(word))]);
    }
  }
  return [...entries.values()].flatMap(([first = "", ...others]) =>
    others.length < items.length - 1 ? others.map((other): Pair => [first, other]) : [],
  );
}

function orderingOf(win: Win, solutions: Solutions): Ordering[] {
  const part = solutions.answerIn(win.episode);
  const items = listOf(part?.value).map(textOf);
  if (!part || items.length < LEAST_ITEMS || new Set(items).size < items.length) return [];
  const pairs = pairsIn(win.episode.results[0]?.observation, items);
  return pairs.length >= LEAST_ITEMS - 1 ? [{ win, part, items, pairs }] : [];
}

/** It is only a warning, since the task may say in words which of those orders it wants. */
export async function findRefusedOrder(
  study: Study,
  runner: Runner,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  const orderings = wins.slice(0, TASKS.most).flatMap((win) => orderingOf(win, solutions));
  const directions = orderings.flatMap(({ items, pairs }) =>
    pairs.map(([one, other]) => items.indexOf(one) < items.indexOf(other)),
  );
  if (new Set(directions).size !== 1) return undefined;
  const swaps = orderings.flatMap(({ win, part, items, pairs }) => {
    const isFree = (item: string, at: number): boolean =>
      at > 0 && !pairs.some((pair) => pair.includes(item) && pair.includes(items[at - 1] ?? ""));
    const [at, list] = [items.findIndex(isFree), listOf(part.value)];
    return at > 0 ? { win, actions: withAnswer(win, part, list.toSpliced(at - 1, 2, list[at], list[at - 1])) } : [];
  });
  if (swaps.length < TASKS.least) return undefined;
  const played = await runner.map(swaps, ({ win, actions }) => losingReplay(study, runner, win, actions));
  if (!played.every(Boolean)) return undefined;
  return {
    code: "tasks.ambiguous",
    level: "warning",
    policy: "Another order that keeps each pair of items as the task lists it",
    episode: played[0],
    rate: { wins: played.length, played: played.length },
  };
}
