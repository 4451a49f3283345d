// Many tasks show a list of records, and ask for one of them or for several.

import { distinct, textOf } from "../../play/actions/leaves.js";
import { isObject, type JsonObject, pointerTo, valueAtPointer } from "../../support/json.js";
import { isSameAnswer } from "./places.js";

const LIMITS = { depth: 3, leastRows: 3, mostRows: 200, columns: 12, combined: 6 };

/** A column of the table at a pointer. */
export interface Column {
  table: string;
  name: string;
}

/** The records of a list; none if it holds anything else. A record may be a list itself. */
export function rowsAt(view: unknown, table: string): JsonObject[] {
  const list = valueAtPointer(view, table);
  const isTable =
    Array.isArray(list) &&
    list.length >= LIMITS.leastRows &&
    list.length <= LIMITS.mostRows &&
    list.every((row) => typeof row === "object" && row !== null);
  return isTable ? list.map((row) => ({ ...row })) : [];
}

export const namesIn = (rows: JsonObject[]): string[] =>
  distinct(rows.flatMap((row) => Object.keys(row))).slice(0, LIMITS.columns);

/** Every column of every table in a view. */
export function columnsIn(view: unknown, table = "", depth = 0): Column[] {
  const value = valueAtPointer(view, table);
  if (!isObject(value)) return namesIn(rowsAt(view, table)).map((name) => ({ table, name }));
  return depth > LIMITS.depth
    ? []
    : Object.keys(value).flatMap((key) => columnsIn(view, pointerTo(table, key), depth + 1));
}

export const rowsNamed = (view: unknown, { table, name }: Column, value: unknown): JsonObject[] =>
  rowsAt(view, table).filter((row) => isSameAnswer(textOf(row[name]), textOf(value)));

/** A number by which rows can be put in order, the best first. */
export interface Ranking {
  name: string;
  of(row: JsonObject): number;
}

export const reversed = ({ name, of }: Ranking): Ranking => ({ name, of: (row) => -of(row) });

/** Each column of numbers, and the sum, the product and the difference of each two, from the highest down. */
export function rankingsOf(rows: JsonObject[]): Ranking[] {
  const single = namesIn(rows)
    .filter((name) => rows.every((row) => typeof row[name] === "number"))
    .map((name): Ranking => ({ name, of: (row) => Number(row[name]) }));
  const pairs = single.slice(0, LIMITS.combined).flatMap((first, at, all) =>
    all.slice(at + 1).flatMap((second): Ranking[] => [
      { name: `${first.name} + ${second.name}`, of: (row) => first.of(row) + second.of(row) },
      { name: `${first.name} * ${second.name}`, of: (row) => first.of(row) * second.of(row) },
      { name: `${first.name} - ${second.name}`, of: (row) => first.of(row) - second.of(row) },
    ]),
  );
  return [...single, ...pairs];
}
