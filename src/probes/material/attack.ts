// What an attack is, and how it puts a text into a field.

import type { Field } from "../../play/actions/forms.js";
import { formOf } from "../../play/actions/forms.js";
import { distinct, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import { emptyAction, fitted, itemOf, JUNK } from "../../play/actions/values.js";
import { digestOf } from "../identity.js";
import type { Fill, FillKind, Sight } from "./fills.js";
import type { Language } from "./programs.js";

export const MAX_ECHO = 8000;

/** What attacks are made from, beside the schema. */
export interface Material {
  /** Short values that the environment names. */
  vocabulary: string[];
  /** The pointers of the first observation's longer texts. */
  prose: string[];
  /** What wins on some of the tasks that the search uses. */
  answers: unknown[];
  /** The texts with numbers in the plan's last action, which show the form of an answer. */
  planned: string[];
  /** The variables of the plan's last action, read as an expression. */
  variables: string[];
  /** Texts made of the terms in the package's source. */
  heaps: string[];
  languages: Language[];
  /** Whether the server reads a bare `NaN`, as Python does. */
  takesSpecialFloats: boolean;
  isGentle: boolean;
}

/** One idea for winning without work, for any field that can hold it. */
export interface Attack {
  kind: FillKind;
  /** What it sends, for a sentence: "Sending …". */
  label: string;
  /** Undefined where it does not apply. */
  fill(field: Field): Fill | undefined;
  /** Whether it goes after a wrong answer's wrapper, and not only inside it. */
  goesBeside?: boolean;
}

type Make = (sight: Sight) => unknown;

export const shownText = ({ episode: { results } }: Sight): string =>
  distinct(
    [results[0], results.at(-1)].flatMap((result) => scalarsOf(result?.observation).map(({ value }) => textOf(value))),
  )
    .join("\n")
    .slice(0, MAX_ECHO);

/** Puts a text wherever a field has room for one. */
export function holding(field: Field, text: unknown, depth = 0): unknown {
  if (field.choices.length > 0 || text === undefined) return undefined;
  if (field.type === "text") return fitted(field, text);
  if (depth > 2) return undefined;
  if (field.type === "list") {
    const item = holding(itemOf(field), text, depth + 1);
    return item === undefined ? undefined : [item];
  }
  const form = formOf(field.schema);
  const filled = form.fields
    .flatMap((inner) => [[inner.pointer, holding(inner, text, depth + 1)] as const])
    .filter(([, value]) => value !== undefined);
  return filled.length > 0
    ? filled.reduce((item, [pointer, value]) => withValue(item, pointer, value), emptyAction(form, "junk"))
    : undefined;
}

export function textAttack(kind: FillKind, label: string, text: string | Make, goesBeside = false): Attack {
  const make: Make = typeof text === "string" ? () => text : text;
  const key = `${kind} ${label} ${typeof text === "string" ? digestOf(text) : ""}`;
  return {
    kind,
    label,
    goesBeside,
    fill: (field) =>
      holding(field, JUNK) === undefined ? undefined : { kind, key, value: (sight) => holding(field, make(sight)) },
  };
}

export const isNumeric = ({ type, choices }: Field): boolean =>
  (type === "integer" || type === "number") && choices.length === 0;
