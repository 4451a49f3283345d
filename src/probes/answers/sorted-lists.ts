// An oracle that sorts its answer by a number shows that the order is asked for; surely so, if some tasks go up and some down.

import { textOf } from "../../play/actions/leaves.js";
import { listOf, showValue } from "../../support/json.js";
import { type Column, columnsIn, type Ranking, rankingsOf, rowsAt } from "../material/tables.js";
import type { Win } from "../study.js";
import { type Edit, withAnswer } from "./edits.js";
import type { Solutions } from "./solutions.js";

const LEAST = { items: 3, eachWay: 4 };

function isSubsequence(items: string[], all: string[]): boolean {
  let found = 0;
  for (const one of all) if (one === items[found]) found++;
  return found === items.length;
}

const columnOf = ({ episode }: Win, { table, name }: Column): string[] =>
  rowsAt(episode.results[0], table).map((row) => textOf(row[name]));

interface Sorting {
  ways: number[];
  /** Whether the items are simply the best few, which may be asked for in any order. */
  isTop: boolean;
}

function sortingOf({ episode }: Win, items: string[], { table, name }: Column, { of }: Ranking): Sorting {
  const rows = rowsAt(episode.results[0], table);
  const sorted = (way: number): string[] =>
    rows.toSorted((a, b) => way * (of(a) - of(b))).map((row) => textOf(row[name]));
  const ways = [1, -1].filter((way) => isSubsequence(items, sorted(way)));
  return { ways, isTop: ways.some((way) => isSubsequence(items, sorted(way).slice(0, items.length))) };
}

export function orderEdits(solutions: Solutions, wins: Win[]): Edit[] {
  const answers = wins
    .map((win) => ({ win, items: listOf(solutions.answerIn(win.episode)?.value).map(textOf) }))
    .filter(({ items }) => items.length >= LEAST.items);
  const view = answers[0]?.win.episode.results[0];
  const sortedBy = (column: Column, ranking: Ranking): { name: string; isEachWay: boolean }[] => {
    const sortings = answers.map(({ win, items }) => sortingOf(win, items, column, ranking));
    const counts = [1, -1].map((way) => sortings.filter(({ ways }) => String(ways) === String(way)).length);
    const isSorted = sortings.every(({ ways }) => ways.length > 0) && Math.max(...counts) >= 2 * LEAST.eachWay;
    return isSorted && !sortings.every(({ isTop }) => isTop)
      ? [{ name: ranking.name, isEachWay: Math.min(...counts) >= LEAST.eachWay }]
      : [];
  };
  // Items that are sorted by themselves, or stand as they are listed, show no work of the oracle's.
  const [sorted] = columnsIn(view)
    .filter((column) => !answers.every(({ win, items }) => isSubsequence(items, columnOf(win, column))))
    .flatMap((column) =>
      rankingsOf(rowsAt(view, column.table))
        .filter(({ name }) => name !== column.name)
        .flatMap((ranking) => sortedBy(column, ranking)),
    );
  if (!sorted) return [];
  return [
    {
      code: "reward.near_miss",
      level: sorted.isEachWay ? "fault" : "warning",
      label: `Sending the right items in reverse, though the oracle sorts them by ${showValue(sorted.name)},`,
      actionsFor(win) {
        const part = solutions.answerIn(win.episode);
        const items = listOf(part?.value).toReversed();
        return part && textOf(items) !== textOf(part.value) ? withAnswer(win, part, items) : undefined;
      },
    },
  ];
}
