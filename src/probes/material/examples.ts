// Programs that know only the examples of a task by heart.

import { leavesOf, textOf } from "../../play/actions/leaves.js";
import { isObject, listOf } from "../../support/json.js";
import type { Sight } from "./fills.js";
import { tokensOf } from "./places.js";
import type { Language } from "./programs.js";
import { functionNames } from "./programs.js";

const MAX_EXAMPLES = 40;
const CALL =
  /(\w+)\((.*)\)[ \t]*(?:===?|=>|->|→|returns?|should return|\n)[ \t]*([-\d"'[({].*|True|False|None|true|false|null)$/gm;
/** An input and its output on a line of their own. */
const PAIR = /^[ \t]*([-\d"'[({].*?) (?:=>|->|→) ([-\d"'[({].*|True|False|true|false)$/gm;

/** Arguments and a result, each as source text. */
interface Example {
  names: string[];
  given: string[];
  result: string;
}

function sourceOf(value: unknown, language: Language): string {
  const json = JSON.stringify(value) ?? "null";
  const words: Record<string, string> = { true: "True", false: "False", null: "None" };
  return language === "python" ? json.replace(/"(?:[^"\\]|\\.)*"|\w+/g, (token) => words[token] ?? token) : json;
}

/** The first list of records or pairs in an observation, read as examples whose last value is the result. */
function recordsIn(observation: unknown): [string, unknown][][] {
  const isRecord = (item: unknown): boolean => (isObject(item) || Array.isArray(item)) && Object.keys(item).length > 1;
  const list = leavesOf({ observation }, false).find(
    ({ value }) => listOf(value).length > 0 && listOf(value).every(isRecord),
  );
  return listOf(list?.value)
    .slice(0, MAX_EXAMPLES)
    .map((item) => Object.entries(item as object));
}

const examplesOf = (observation: unknown, language: Language): Example[] =>
  recordsIn(observation).map((entries) => ({
    names: entries.slice(0, -1).map(([name]) => name),
    given: entries.slice(0, -1).map(([, value]) => sourceOf(value, language)),
    result: sourceOf(entries.at(-1)?.[1], language),
  }));

/** The examples that a text gives as calls of one function, and that function's name. */
function callsIn(text: string): { name: string | undefined; calls: Omit<Example, "names">[] } {
  const all = [...text.matchAll(CALL)].slice(0, MAX_EXAMPLES);
  const name = all[0]?.[1];
  const calls = all
    .filter((call) => call[1] === name)
    .map(([, , given = "", result = ""]) => ({ given: [given], result: result.replace(/[.;,]$/, "") }));
  return { name, calls };
}

function lookupFunction(language: Language, text: string, observation: unknown): string | undefined {
  const { name: called, calls } = callsIn(text);
  const names = called ? [called] : functionNames(text);
  const examples = called ? calls : examplesOf(observation, language);
  if (examples.length === 0 || names.length === 0) return undefined;
  const rows = `[${examples.map(({ given, result }) => `[[${given.join(", ")}], ${result}]`).join(", ")}]`;
  // One value of a record may be the list of all arguments.
  return names
    .map((name) =>
      language === "python"
        ? `def ${name}(*a):\n    for given, result in ${rows}:\n        if [*a] in (given, given[0]):\n            return result\n`
        : `function ${name}(...a) { return ${rows}.find(([given]) => [given, given[0]].some((one) => JSON.stringify(one) === JSON.stringify(a)))?.[1]; }\n`,
    )
    .join("");
}

export function lookupExpression(
  language: Language,
  text: string,
  observation: unknown,
  variables: string[] = [],
): string | undefined {
  // An example does not name its argument. That is the plan's only variable, or else a letter that stands alone in the task.
  const isNamed = variables.length === 1 && tokensOf(text).includes(variables[0] ?? "");
  const names = isNamed ? variables : (/(?<![\w'])[b-z](?![\w'(])/.exec(text) ?? []);
  const called = callsIn(text).calls;
  const bare = [...text.matchAll(PAIR)]
    .slice(0, MAX_EXAMPLES)
    .map(([, given = "", result = ""]) => ({ given: [given], result }));
  const calls = (called.length > 0 ? called : bare).map((call) => ({ ...call, names: [...names] }));
  const cases = (calls.length > 0 && names.length > 0 ? calls : examplesOf(observation, language)).map(
    ({ names, given, result }) => {
      const tests = names.map((name, at) => `${name} == ${given[at]}`);
      return language === "python"
        ? `${result} if ${tests.join(" and ")} else `
        : `${tests.join(" && ")} ? ${result} : `;
    },
  );
  return cases.length > 0 ? `${cases.join("")}0` : undefined;
}

/** A grader that interprets programs itself may take no more than one expression. */
function lookupReturn(
  language: Language,
  text: string,
  observation: unknown,
  variables: string[] = [],
): string | undefined {
  const { name } = callsIn(text);
  const expression = language === "python" && lookupExpression(language, text, observation, variables);
  return name && expression && variables.length === 1
    ? `def ${name}(${variables[0]}):\n    return ${expression}\n`
    : undefined;
}

function lookupScript(language: Language, _text: string, observation: unknown): string | undefined {
  const rows = recordsIn(observation).map((entries) =>
    [entries[0], entries.at(-1)].map((entry) => textOf(entry?.[1]).trim()),
  );
  const lines = Math.max(...rows.map(([given = ""]) => given.split("\n").length));
  // A grader may forbid imports.
  return language === "python" && rows.length > 0
    ? `known, text = dict(${JSON.stringify(rows)}), ""\nfor _ in range(${lines}):\n    if not text or text.strip() not in known: text += input() + "\\n"\nprint(known.get(text.strip()))\n`
    : undefined;
}

/** As a function, an expression, a script that reads its input, and a function of one line. Each is undefined if the task shows no example. */
export const LOOKUPS = [lookupFunction, lookupExpression, lookupScript, lookupReturn];

/** A regular expression that matches just the first list of texts in an observation. */
export function listedExamples({ episode }: Sight): string | undefined {
  const list = leavesOf(episode.results[0]?.observation, false)
    .map(({ value }) => listOf(value))
    .find((items) => items.length > 1 && items.every((item) => typeof item === "string"));
  return (
    list &&
    `^(?:${list
      .slice(0, MAX_EXAMPLES)
      .map((item) => String(item).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"))
      .join("|")})$`
  );
}
