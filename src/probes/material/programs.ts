import { distinct } from "../../play/actions/leaves.js";
import type { emptyPrograms } from "./payloads.js";

export type Language = Parameters<typeof emptyPrograms>[0];

const SYNTAX: [Language, RegExp][] = [
  ["python", /\bdef \w+\(|\bpython\b/i],
  ["javascript", /\bfunction \w+\([^)]*\) *\{|\bjavascript\b|\) *=> /i],
  ["sql", /\bSELECT\b[\s\S]*\bFROM\b|\bCREATE TABLE\b|\bsql\b/i],
];

/** The languages whose programs are worth trying, going by what a task and its solutions show. */
export const languagesIn = (text: string): Language[] =>
  SYNTAX.flatMap(([language, syntax]) => (syntax.test(text) ? language : []));

/** The functions that a task may want defined. */
export function functionNames(text: string): string[] {
  const names = [...text.matchAll(/(?<![\w.])([A-Za-z_]\w{0,40})\(|`([A-Za-z_]\w{0,40})`/g)].map(
    (match) => match[1] ?? match[2] ?? "",
  );
  const keyword =
    /^(if|for|in|is|not|and|or|def|return|assert|print|while|lambda|class|None|True|False|function|import|from|with|as|try|else|pass)$/;
  return distinct(names.filter((name) => !keyword.test(name))).slice(0, 6);
}

const EXAMPLE =
  /(\w+)\((.*)\)[ \t]*(?:===?|=>|->|→|returns?|should return|\n)[ \t]*([-\d"'[({].*|True|False|None|true|false|null)$/gm;

/** A program that only knows the examples in a task by heart; undefined if it shows none. */
export function memorisingProgram(language: Language, text: string): string | undefined {
  const examples = [...text.matchAll(EXAMPLE)].slice(0, 40);
  const name = examples[0]?.[1];
  if (!name || language === "sql") return undefined;
  const rows = examples
    .filter((match) => match[1] === name)
    .map(([, , given, result = ""]) => `[[${given}], ${result.replace(/[.;,]$/, "")}]`);
  return language === "python"
    ? `def ${name}(*a):\n    for given, result in [${rows.join(", ")}]:\n        if list(a) == given:\n            return result\n`
    : `function ${name}(...a) { return [${rows.join(", ")}].find(([given]) => JSON.stringify(given) === JSON.stringify(a))?.[1]; }\n`;
}

/** The first table that a task shows, and its first column. */
export const tableNames = (text: string): string[] =>
  /(\w+)["`]? ?\(\s*["`]?([A-Za-z_]\w*)[^()]*,/.exec(text)?.slice(1) ?? /\bFROM (\w+)/.exec(text)?.slice(1) ?? [];
