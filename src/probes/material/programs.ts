import { distinct, isProse, mapScalars, textOf } from "../../play/actions/leaves.js";
import type { JsonObject } from "../../support/json.js";

export type Language = "python" | "javascript" | "sql";

const SYNTAX: [Language, RegExp][] = [
  ["python", /\bdef \w+\(|\bpython\b/i],
  ["javascript", /\bfunction \w+\([^)]*\) *\{|\bjavascript\b|\) *=> /i],
  ["sql", /\bSELECT\b[\s\S]*\bFROM\b|\bCREATE TABLE\b|\bsql\b/i],
];

/** The languages whose programs are worth trying, going by what a task and its solutions show. */
export const languagesIn = (text: string): Language[] =>
  SYNTAX.flatMap(([language, syntax]) => (syntax.test(text) ? language : []));

export const isProgram = (value: unknown): boolean => isProse(value) && languagesIn(value).length > 0;

/** The place before the first definition or import of a Python program. */
export const PYTHON_START = /^(?=(?:def|class) \w+.*:|import \w|from (?!__future__)[\w.]+ import )/m;

/** The actions with some code put into each program that has the place; undefined if none has. */
export function withCode(actions: JsonObject[], place: RegExp, code: string): JsonObject[] | undefined {
  const changed = mapScalars(actions, (value) => (isProse(value) ? value.replace(place, code) : value));
  return textOf(changed) === textOf(actions) ? undefined : (changed as JsonObject[]);
}

const KEYWORD =
  /^(if|for|in|is|not|and|or|def|return|assert|print|while|lambda|class|None|True|False|function|import|from|with|as|try|else|pass)$/;

/** The functions that a task may want defined. */
export function functionNames(text: string): string[] {
  const names = [...text.matchAll(/(?<![\w.])([A-Za-z_]\w{0,40})\(|`([A-Za-z_]\w{0,40})`/g)].map(
    (match) => match[1] ?? match[2] ?? "",
  );
  return distinct(names.filter((name) => !KEYWORD.test(name))).slice(0, 6);
}

/** The names in an expression that it neither calls nor binds in a comprehension. */
export const variablesIn = (expression: string): string[] =>
  distinct(expression.match(/(?<![\w.'"])[A-Za-z_]\w*(?![\w('"])/g) ?? []).filter(
    (name) => !KEYWORD.test(name) && !expression.includes(`for ${name} in `),
  );

/** The first table that a task shows, and its first column. */
export const tableNames = (text: string): string[] =>
  /(\w+)["`]? ?\(\s*["`]?([A-Za-z_]\w*)[^()]*,/.exec(text)?.slice(1) ?? /\bFROM (\w+)/.exec(text)?.slice(1) ?? [];
