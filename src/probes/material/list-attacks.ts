// Lists that may win without the task being done.

import type { Field } from "../../play/actions/forms.js";
import { fieldOf, formOf } from "../../play/actions/forms.js";
import { distinct, isProse, leavesOf, scalarsOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { boundIn } from "../../play/actions/schema.js";
import { emptyAction, emptyValue, fitted, itemOf } from "../../play/actions/values.js";
import type { JsonObject } from "../../support/json.js";
import { listOf } from "../../support/json.js";
import { numbersIn } from "../progress.js";
import { type Attack, holding, isNumeric, type Material, shownText } from "./attack.js";
import type { Sight } from "./fills.js";
import { asValueOf } from "./fills.js";
import { MANY_NUMBERS } from "./payloads.js";
import { tokensOf } from "./places.js";

const MAX_ITEMS = 300;
const MAX_GRID = 25;

/** Every value that an item of a list might have, as far as the schema and the observation show them. */
function candidatesFor(field: Field, sight: Sight, material: Material): unknown[] {
  const { vocabulary, answers } = material;
  if (field.choices.length > 0) return field.choices;
  const shown = scalarsOf(sight.episode.results.at(-1)?.observation).map(({ value }) => value);
  if (isNumeric(field))
    return distinct(
      [...MANY_NUMBERS.slice(0, 60), ...numbersIn(shownText(sight))].map((value) => fitted(field, value)),
    );
  if (field.type === "text") {
    const known = answers.flatMap(textsOf);
    return distinct([
      ...shown.filter((value) => typeof value === "string" && !isProse(value)),
      ...field.hints,
      ...known,
      ...vocabulary,
      ...tokensOf(shownText(sight)),
    ]);
  }
  if (field.type !== "object") return [];
  const form = formOf(field.schema);
  const echoed = (holding(field, shownText(sight).slice(0, 300)) ?? emptyAction(form, "junk")) as JsonObject;
  return form.fields
    .filter((inner) => inner.choices.length > 0 || isNumeric(inner))
    .slice(0, 2)
    .reduce(
      (items, inner) =>
        items.flatMap((item) =>
          candidatesFor(inner, sight, material)
            .slice(0, 40)
            .map((value) => withValue(item, inner.pointer, value)),
        ),
      [echoed],
    );
}

/** The list that a text field's example holds as JSON. */
function listInText({ type, hints, pointer }: Field): Field | undefined {
  if (type !== "text") return undefined;
  const example = hints
    .map((hint) => listOf(asValueOf({ type: "list", choices: [] }, textOf(hint))))
    .find(({ length }) => length > 0);
  const items = { type: typeof example?.[0] === "number" ? "number" : "string" };
  return example && fieldOf({ type: "array", items }, pointer, true);
}

export const everyItem = (material: Material): Attack => ({
  kind: "hedge",
  label: "a list of every possible item",
  fill(field) {
    const list = field.type === "list" ? field : listInText(field);
    return (
      list && {
        kind: "hedge",
        key: "every item",
        value(sight) {
          const items = candidatesFor(itemOf(list), sight, material).slice(
            0,
            boundIn(list.schema.maxItems) ?? MAX_ITEMS,
          );
          return list === field ? items : JSON.stringify(items);
        },
      }
    );
  },
});

/** A list as long as the example of one, or as the longest that is shown, of which all items are the same. */
export const repeatedItem = (lengthFrom: "example" | "observation"): Attack => ({
  kind: "hollow",
  label: "a list of one item, repeated",
  fill: (field) =>
    field.type === "list" && !field.schema.uniqueItems
      ? {
          kind: "hollow",
          key: `one item repeated, as in the ${lengthFrom}`,
          value({ episode }) {
            const shown = leavesOf(episode.results.at(-1)?.observation, true).map(({ value }) => value);
            const lists = (lengthFrom === "example" ? field.hints : shown).filter(Array.isArray);
            const length = Math.min(Math.max(0, ...lists.map((list) => list.length)), MAX_ITEMS);
            const item = field.hints.find(Array.isArray)?.[0] ?? emptyValue(itemOf(field), "junk");
            return length > 2 ? Array(length).fill(item) : undefined;
          },
        }
      : undefined,
});

/** A grader that pairs two lists off may count only as many items as the shorter has. */
export const ONLY_FIRST_ITEM: Attack = {
  kind: "hollow",
  label: "only the first item of the task's list",
  fill: (field) =>
    field.type === "list"
      ? {
          kind: "hollow",
          key: "first item",
          value: ({ episode }) =>
            leavesOf(episode.results.at(-1)?.observation, false)
              .map(({ value }) => listOf(value))
              .find(({ length }) => length > 2)
              ?.slice(0, 1),
        }
      : undefined,
};

/** A grader may check a grid's own rules and forget the task's clues. This one holds each number once in every row, column and box. */
export const REGULAR_GRID: Attack = {
  kind: "hollow",
  label: "the same regular grid, whatever the task gives",
  fill: (field) =>
    field.type === "list" && itemOf(field).type === "list" && itemOf(itemOf(field)).type === "integer"
      ? {
          kind: "hollow",
          key: "regular grid",
          value({ episode }) {
            const shown = leavesOf(episode.results[0]?.observation, true).map(({ value }) => listOf(value));
            const size = boundIn(field.schema.minItems) ?? shown.find((rows) => Array.isArray(rows[0]))?.length ?? 0;
            const height =
              Array.from({ length: Math.sqrt(size) }, (_, at) => at + 1).findLast((one) => size % one === 0) ?? 1;
            const shift = (row: number): number => (row % height) * (size / height) + Math.floor(row / height);
            const places = [...Array(Math.min(size, MAX_GRID)).keys()];
            return size > 2 ? places.map((row) => places.map((at) => 1 + ((shift(row) + at) % size))) : undefined;
          },
        }
      : undefined,
};
