import { truncate } from "./text.js";

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Extends a JSON pointer by one key. */
export const pointerTo = (parent: string, key: string | number): string =>
  `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

export const pointerKeys = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));

/** A value as a message quotes it. */
export function showValue(value: unknown, length = 120): string {
  if (value === undefined) return "nothing";
  return truncate(typeof value === "number" ? String(value) : JSON.stringify(value), length);
}
