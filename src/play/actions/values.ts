import type { JsonObject } from "../../support/json.js";
import type { Field, Form } from "./forms.js";
import { boundsOf, fieldOf, formOf } from "./forms.js";
import { distinct, withValue } from "./leaves.js";
import { boundIn } from "./schema.js";

const MAX_LENGTH = 1000;

/** Text that no task can have for its answer. */
export const JUNK = "zzqx";

const lengthIn = (value: unknown): number => Math.min(Math.max(Math.ceil(boundIn(value) ?? 0), 0), MAX_LENGTH);

/** The nearest value that keeps to a field's lengths and bounds. A pattern is the server's to apply. */
export function fitted({ type, schema }: Field, value: unknown): unknown {
  if (type === "text" && typeof value === "string")
    return value.slice(0, boundIn(schema.maxLength)).padEnd(lengthIn(schema.minLength), value.trim() ? "z" : " ");
  if (typeof value !== "number" || (type !== "integer" && type !== "number")) return value;
  const [low, high] = boundsOf(schema, type === "integer");
  return Math.min(Math.max(type === "integer" ? Math.round(value) : value, low), high);
}

export const itemOf = ({ schema, hints }: Field): Field => {
  const item = fieldOf(schema.items, "", true);
  return { ...item, hints: [...item.hints, ...hints.flat()] };
};

/** A value that says nothing: as empty as the field allows, or filled with nonsense. */
export function emptyValue(field: Field, style: "blank" | "junk", depth = 0): unknown {
  const { type, choices, schema } = field;
  if (choices.length > 0) return choices[0];
  if (type === "text")
    return schema.pattern && field.hints.length > 0 ? field.hints[0] : fitted(field, style === "blank" ? "" : JUNK);
  if (type === "integer" || type === "number") return fitted(field, style === "blank" ? 0 : 7919);
  if (depth > 3) return type === "list" ? [] : {};
  if (type === "object") return emptyAction(formOf(schema), style, depth + 1);
  if (Array.isArray(schema.prefixItems))
    return schema.prefixItems.map((item) => emptyValue(fieldOf(item, "", true), style, depth + 1));
  const length = Math.max(lengthIn(schema.minItems), style === "blank" ? 0 : 1);
  return Array(depth > 0 ? Math.min(length, 32) : length).fill(emptyValue(itemOf(field), style, depth + 1));
}

/** A blank action has its required fields only, and one of junk has them all. */
export const emptyAction = ({ fixed, fields }: Form, style: "blank" | "junk", depth = 0): JsonObject =>
  fields
    .filter(({ isRequired }) => isRequired || style === "junk")
    .reduce((action, field) => withValue(action, field.pointer, emptyValue(field, style, depth)), fixed);

/** Actions that a server is likely to take, knowing nothing of its task. Every form has its first before any has a second. */
export function simpleActions(forms: Form[]): JsonObject[] {
  const ranked = forms.flatMap((form) => {
    const usual = (field: Field): unknown =>
      field.hints[0] ??
      (field.type === "text" && field.choices.length === 0 ? fitted(field, "1") : emptyValue(field, "blank"));
    const filled = (fields: Field[]): JsonObject =>
      fields.reduce((action, field) => withValue(action, field.pointer, usual(field)), form.fixed);
    const base = filled(form.fields.filter(({ isRequired }) => isRequired));
    const variants = form.fields.flatMap(({ pointer, choices, hints }) =>
      [...choices, ...hints].map((value) => withValue(base, pointer, value)),
    );
    return [base, filled(form.fields), ...variants, emptyAction(form, "junk"), emptyAction(form, "blank")].map(
      (action, rank) => ({ action, rank }),
    );
  });
  return distinct(ranked.sort((a, b) => a.rank - b.rank).map(({ action }) => action));
}
