import { z } from "zod";
import type { Finding } from "../../support/finding.js";
import { isObject, showValue } from "../../support/json.js";
import { closestWord } from "../../support/spelling.js";
import type { LocatedDocument } from "./toml.js";

const MAX_PROBLEMS = 200;

const TYPE_NAMES: Record<string, string> = {
  object: "a table",
  record: "a table",
  array: "a list",
  tuple: "a list",
  string: "text in quotes",
  number: "a finite number",
  int: "a whole number",
  boolean: "true or false",
};

/** A finding about the key at `path`, whose message follows that key's name. */
export const problemAt = (document: LocatedDocument, path: string[], finding: Finding): Finding => ({
  ...finding,
  at: document.placeOf(path),
  message: `${path.join(".")}: ${finding.message}`,
});

function wanted(issue: z.core.$ZodIssue): string {
  if (issue.code === "invalid_type") return TYPE_NAMES[issue.expected] ?? issue.expected;
  if (issue.code === "invalid_value") return issue.values.map((value) => JSON.stringify(value)).join(" or ");
  return issue.message;
}

/** Checks a document against a schema whose own messages complete "must be …". */
export function readShape<T>(document: LocatedDocument, schema: z.ZodType<T>): { data?: T; problems: Finding[] } {
  const result = schema.safeParse(document.value, { reportInput: true });
  if (result.success) return { data: result.data, problems: [] };
  const problems = result.error.issues.slice(0, MAX_PROBLEMS).map((issue) => {
    const path = issue.path.map(String);
    if (issue.input === undefined)
      return problemAt(document, path, {
        code: "manifest.missing_key",
        message: "is required",
        fix: `Add it, as ${wanted(issue)}.`,
      });
    const seen = path.includes("env") ? "" : `, not ${describeValue(issue.input)}`;
    return problemAt(document, path, {
      code: "manifest.bad_value",
      message: `must be ${wanted(issue)}${seen}`,
      fix: `Write it as ${wanted(issue)}.`,
    });
  });
  return { problems };
}

function describeValue(value: unknown): string {
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (value instanceof Date) return "a date";
  return isObject(value) ? "a table" : showValue(typeof value === "bigint" ? Number(value) : value, 60);
}

export interface StrayKey {
  path: string[];
  known: string[];
  meant: string | undefined;
}

/** The keys that a schema does not name, each with the absent key that it most resembles. */
export function* strayKeys(value: unknown, schema: z.core.$ZodType, path: string[] = []): Generator<StrayKey> {
  let table = schema;
  while (table instanceof z.ZodOptional || table instanceof z.ZodPrefault) table = table.unwrap();
  if (!(table instanceof z.ZodObject) || !isObject(value)) return;
  const known = Object.keys(table.shape);
  const absent = known.filter((key) => !(key in value));
  for (const key of Object.keys(value).slice(0, MAX_PROBLEMS)) {
    if (known.includes(key)) yield* strayKeys(value[key], table.shape[key], [...path, key]);
    else yield { path: [...path, key], known, meant: closestWord(key, absent) };
  }
}
