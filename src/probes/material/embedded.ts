// Answers are often JSON, or a plain list, inside a text. Opened up, their parts can be changed like any field.

import { mapScalars, textOf } from "../../play/actions/leaves.js";
import { stringifyWireJson } from "../../play/wire/json.js";
import type { JsonObject } from "../../support/json.js";
import { isObject, parseObject } from "../../support/json.js";

interface Embedded extends JsonObject {
  $value: unknown;
  $before: string;
  $after: string;
  /** What stands between the items of a plain list. */
  $separator?: string;
}

const isEmbedded = (value: unknown): value is Embedded => isObject(value) && "$value" in value;

const PLAIN_LIST =
  /^(?:-?\d+(?:\.\d+)?( ))+-?\d+(?:\.\d+)?$|^(?:[\p{L}\p{N}_.-]+(, |,(?!\d{3}\b)|; ))+[\p{L}\p{N}_.-]+$/u;

/** What stands before and after the inside of a box or a tag that ends a text. */
const LAST_WRAPPER = /^(.*(?:\\[a-z]+\{|<\w+>))[^{}<>]+((?:\}|<\/\w+>)[$.\s]*)$/s;

function embeddedIn(text: string): Embedded | undefined {
  const [, $before = "", json = "", $after = ""] = /^([^[{]*)([[{].*[\]}])([^\]}]*)$/s.exec(text) ?? [];
  const $value = parseObject(`{"value": ${json}}`)?.value;
  const size = typeof $value === "object" && $value ? Object.keys($value).length : 0;
  // In a longer text, a bracket is more likely part of a sentence or a program.
  const standsAlone = /^(\s*|.*(```\w*|>)\s*)$/s.test($before) && /^\s*(```|<\/.*)?\s*$/s.test($after);
  if (standsAlone && size > (Array.isArray($value) ? 1 : 0)) return { $value, $before, $after };
  const [, lead = /^\w+ ?[=:] /.exec(text)?.[0] ?? "", end = ""] = LAST_WRAPPER.exec(text) ?? [];
  const [whole, ...separators] = PLAIN_LIST.exec(text.slice(lead.length, text.length - end.length)) ?? [];
  const $separator = separators.find(Boolean);
  return whole && $separator ? { $value: whole.split($separator), $before: lead, $after: end, $separator } : undefined;
}

export const opened = (action: JsonObject): JsonObject =>
  mapScalars(action, (value) =>
    typeof value === "string" && value.length < 20_000 ? (embeddedIn(value) ?? value) : value,
  ) as JsonObject;

/** The action to send. */
export function closed<T>(value: T): T {
  if (Array.isArray(value)) return value.map(closed) as T;
  if (!isObject(value)) return value;
  if (!isEmbedded(value))
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, closed(child)])) as T;
  const { $value, $before, $after, $separator } = value;
  const text =
    $separator === undefined ? stringifyWireJson($value ?? null) : [$value].flat().map(textOf).join($separator);
  return ($before + text + $after) as T;
}

/** Whether a pointer leads to what an opened text keeps of its surroundings. */
export const isSurrounding = (pointer: string): boolean => /\/\$(before|after|separator)$/.test(pointer);
