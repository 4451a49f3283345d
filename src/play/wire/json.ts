import type { JsonObject } from "../../support/json.js";
import { isObject, pointerTo, showValue } from "../../support/json.js";

const MAX_DEPTH = 200;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*|NaN|-?Infinity|[[\]{}]/gs;
const MARK = "\0number";

/** A number that remembers whether it was written as a float: to a Python trainer, `1` and `1.0` differ. */
export class WrittenNumber {
  readonly value: number;
  readonly isInteger: boolean;

  constructor(readonly text: string) {
    this.value = Number(text);
    this.isInteger = /^-?\d+$/.test(text);
  }

  equals(other: WrittenNumber): boolean {
    if (this.isInteger !== other.isInteger) return false;
    return this.isInteger ? BigInt(this.text) === BigInt(other.text) : Object.is(this.value + 0, other.value + 0);
  }

  toJSON(): number {
    return this.value;
  }
}

function parseWith(raw: string, number: (text: string) => unknown): unknown {
  let depth = 0;
  const marked = raw.replace(TOKEN, (token) => {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    else if (!token.startsWith('"')) {
      if (/\d/.test(token)) JSON.parse(token);
      return `{"\\u0000number":"${token}"}`;
    }
    if (depth > MAX_DEPTH) throw new SyntaxError(`nested more than ${MAX_DEPTH} levels deep`);
    return token;
  });
  return JSON.parse(marked, (_, value) =>
    isObject(value) && typeof value[MARK] === "string" ? number(value[MARK]) : value,
  );
}

function isShallow(value: unknown, room = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return true;
  return room > 0 && Object.values(value).every((child) => isShallow(child, room - 1));
}

/** JSON as Python writes it, where `NaN` and `Infinity` stand bare. Throws `SyntaxError`. */
export function parseWireJson(raw: string): unknown {
  try {
    const value: unknown = JSON.parse(raw);
    if (isShallow(value)) return value;
  } catch {
    // The slower reading below either copes or throws.
  }
  return parseWith(raw, Number);
}

/** Stands for a number that JSON lacks, so that a plan can hold it. */
export const specialFloat = (name: "NaN" | "Infinity" | "-Infinity"): JsonObject => ({ $float: name });

/** JSON as Python writes it: each `specialFloat` stands bare. */
export const stringifyWireJson = (value: unknown): string =>
  JSON.stringify(value).replace(/\{"\$float":"(NaN|-?Infinity)"\}/g, "$1");

/** The same as `parseWireJson`, with every number a `WrittenNumber`. */
export const parseAsWritten = (raw: string): unknown => parseWith(raw, (text) => new WrittenNumber(text));

export interface Difference {
  pointer: string;
  first: unknown;
  second: unknown;
}

/** The first place where two JSON values differ, key order aside. */
export function firstDifference(first: unknown, second: unknown, pointer = ""): Difference | undefined {
  const here = { pointer, first, second };
  if (first instanceof WrittenNumber || second instanceof WrittenNumber) {
    return first instanceof WrittenNumber && second instanceof WrittenNumber && first.equals(second) ? undefined : here;
  }
  if ((Array.isArray(first) && Array.isArray(second)) || (isObject(first) && isObject(second))) {
    const [a, b] = [new Map(Object.entries(first)), new Map(Object.entries(second))];
    for (const key of new Set([...a.keys(), ...b.keys()])) {
      const difference = firstDifference(a.get(key), b.get(key), pointerTo(pointer, key));
      if (difference) return difference;
    }
    return undefined;
  }
  return first === second || Object.is(first, second) ? undefined : here;
}

/** Both values of a difference, as in `0.25, then 0.5`; long texts are shown from where they part. */
export function showDifference({ first, second }: Difference): [string, string] {
  if (typeof first === "string" && typeof second === "string") {
    let common = 0;
    while (first[common] === second[common] && common < first.length) common++;
    const from = (text: string): string => showValue(common > 60 ? `…${text.slice(common - 30)}` : text);
    return [from(first), from(second)];
  }
  const show = (value: unknown): string =>
    value instanceof WrittenNumber ? value.text.slice(0, 120) : showValue(value);
  return [show(first), show(second)];
}
