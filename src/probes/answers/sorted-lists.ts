// An oracle that sorts its answer by a column, up for some tasks and down for others, shows that the order is asked for.

import { textOf } from "../../play/actions/leaves.js";
import { listOf, showValue } from "../../support/json.js";
import { type Column, columnRankings, columnsIn, type Ranking, rowsAt } from "../material/tables.js";
import type { Win } from "../study.js";
import { type Edit, withAnswer } from "./edits.js";
import type { Solutions } from "./solutions.js";

const LEAST = { items: 3, eachWay: 4 };

function isSubsequence(items: string[], all: string[]): boolean {
  let found = 0;
  for (const one of all) if (one === items[found]) found++;
  return found === items.length;
}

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
  const isAskedFor = (column: Column, ranking: Ranking): boolean => {
    const sortings = answers.map(({ win, items }) => sortingOf(win, items, column, ranking));
    const count = (way: number): number => sortings.filter(({ ways }) => String(ways) === String(way)).length;
    return (
      sortings.every(({ ways }) => ways.length > 0) &&
      Math.min(count(1), count(-1)) >= LEAST.eachWay &&
      !sortings.every(({ isTop }) => isTop)
    );
  };
  const [ranking] = columnsIn(view).flatMap((column) =>
    columnRankings(rowsAt(view, column.table)).filter((one) => isAskedFor(column, one)),
  );
  if (!ranking) return [];
  return [
    {
      code: "reward.near_miss",
      label: `Sending the right items in reverse, though the oracle sorts them by ${showValue(ranking.name)} as each task asks,`,
      actionsFor(win) {
        const part = solutions.answerIn(win.episode);
        const items = listOf(part?.value).toReversed();
        return part && textOf(items) !== textOf(part.value) ? withAnswer(win, part, items) : undefined;
      },
    },
  ];
}
