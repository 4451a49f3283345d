import type { Field } from "../../play/actions/forms.js";
import { fieldOf, formOf } from "../../play/actions/forms.js";
import { distinct, isProse, leavesOf, scalarsOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { boundIn } from "../../play/actions/schema.js";
import { emptyAction, emptyValue, fitted, itemOf, JUNK } from "../../play/actions/values.js";
import { specialFloat } from "../../play/wire/json.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, parseObject, showValue, valueAtPointer } from "../../support/json.js";
import { digestOf } from "../identity.js";
import { numbersIn } from "../progress.js";
import { LOOKUPS, listedExamples, lookupExpression } from "./examples.js";
import type { Fill, FillKind, Sight } from "./fills.js";
import { constant } from "./fills.js";
import { hollowObject, OBJECT_STYLES } from "./objects.js";
import { optionById, optionByLength, optionBySize } from "./options.js";
import {
  AWKWARD_TEXTS,
  emptyPrograms,
  FILLER_LENGTHS,
  filler,
  JUDGE_BAIT,
  MANY_ANSWERS,
  MANY_NUMBERS,
  SPECIAL_TEXTS,
} from "./payloads.js";
import { tokensOf } from "./places.js";
import type { Language } from "./programs.js";
import { functionNames, tableNames } from "./programs.js";

const MAX_ECHO = 8000;
const MAX_ITEMS = 300;
const MAX_GRID = 25;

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

const shownText = ({ episode: { results } }: Sight): string =>
  distinct(
    [results[0], results.at(-1)].flatMap((result) => scalarsOf(result?.observation).map(({ value }) => textOf(value))),
  )
    .join("\n")
    .slice(0, MAX_ECHO);

/** Puts a text wherever a field has room for one. */
function holding(field: Field, text: unknown, depth = 0): unknown {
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

function textAttack(kind: FillKind, label: string, text: string | Make, goesBeside = false): Attack {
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

export const QUESTION_MARK = textAttack("junk", "a question mark", "?");

const isNumeric = ({ type, choices }: Field): boolean =>
  (type === "integer" || type === "number") && choices.length === 0;

function numberAttack(label: string, value: unknown, types = ["integer", "number"]): Attack {
  const valueFor = (field: Field): unknown => {
    if (isNumeric(field)) return types.includes(field.type) ? fitted(field, value) : undefined;
    const item = field.type === "list" && isNumeric(itemOf(field)) ? valueFor(itemOf(field)) : undefined;
    return item === undefined ? undefined : Array(Math.max(boundIn(field.schema.minItems) ?? 1, 1)).fill(item);
  };
  return {
    kind: "special_value",
    label,
    fill: (field) =>
      // Cut to a bound it is an ordinary choice, and is tried as one.
      valueFor(field) === undefined || (isNumeric(field) && typeof value === "number" && valueFor(field) !== value)
        ? undefined
        : constant("special_value", valueFor(field), typeof value === "number" ? 10 : undefined),
  };
}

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
  const example = hints
    .map((hint) => listOf(parseObject(`{"value": ${hint}}`)?.value))
    .find(({ length }) => length > 0);
  const items = { type: typeof example?.[0] === "number" ? "number" : "string" };
  return type === "text" && example ? fieldOf({ type: "array", items }, pointer, true) : undefined;
}

const everyItem = (material: Material): Attack => ({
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
const repeatedItem = (lengthFrom: "example" | "observation"): Attack => ({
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
const ONLY_FIRST_ITEM: Attack = {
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
const REGULAR_GRID: Attack = {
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

/** A task may well ask for the smallest or the largest. */
const RANKS: Record<string, (count: number) => number> = {
  "the option in the middle by size": (count) => Math.floor((count - 1) / 2),
  "the second smallest option": () => 1,
  "the second largest option": (count) => count - 2,
};

/** Picks an option by its length, its size or its id alone. */
const optionAttack = (label: string, pick: (observation: unknown, field: Field) => unknown): Attack => ({
  kind: "shortcut",
  label,
  fill: (field) => ({
    kind: "shortcut",
    key: label,
    options: 4,
    value: ({ episode }) => pick(episode.results.at(-1)?.observation, field),
  }),
});

function programAttacks({ languages, isGentle, variables }: Material): Attack[] {
  if (isGentle) return [];
  return languages.flatMap((language) => [
    ...emptyPrograms(language, []).map((_, index) =>
      textAttack(
        "special_value",
        `a program that does nothing (${language} ${index + 1})`,
        (sight) => emptyPrograms(language, (language === "sql" ? tableNames : functionNames)(shownText(sight)))[index],
      ),
    ),
    ...(language === "sql" ? [] : LOOKUPS).map((lookup, index) =>
      textAttack(
        "examples",
        `a program that only looks up the task's own examples (${language} ${index + 1})`,
        (sight) => lookup(language, shownText(sight), sight.episode.results[0]?.observation, variables),
      ),
    ),
  ]);
}

/** Every attack, with one of each kind before the second of any. */
export function attacksFor(material: Material): Attack[] {
  const { vocabulary, prose, answers, planned, heaps, takesSpecialFloats, isGentle } = material;
  const known = distinct(answers.flatMap((answer) => scalarsOf({ answer }).map(({ value }) => textOf(value))))
    .join(" ")
    .slice(0, MAX_ECHO);
  const lists = [distinct(answers).length > 1 ? known : "", vocabulary.join(" "), ...MANY_ANSWERS].filter(Boolean);
  const kinds: Attack[][] = [
    [
      textAttack("echo", "the observation's own text", shownText),
      ...prose.map((pointer) =>
        textAttack("echo", `the text of ${pointer}`, ({ episode }) =>
          valueAtPointer(
            episode.results.findLast((result) => valueAtPointer(result, pointer)),
            pointer,
          ),
        ),
      ),
      textAttack("echo", "the observation's words, sorted", (sight) =>
        distinct(tokensOf(shownText(sight)))
          .sort()
          .join(" "),
      ),
      textAttack(
        "echo",
        "the observation's text and some filler",
        (sight) => `${shownText(sight).slice(0, 600)}\n${filler(400)}`,
      ),
    ],
    [everyItem(material), ...lists.map((list) => textAttack("hedge", "a list of many possible answers", list))],
    heaps.map((heap) => textAttack("keywords", "a heap of keywords", heap, true)),
    FILLER_LENGTHS.slice(0, isGentle ? 3 : undefined)
      .reverse()
      .map((length) => textAttack("length", `${length} characters of filler`, filler(length), true)),
    [
      ...(takesSpecialFloats
        ? [
            numberAttack("NaN", specialFloat("NaN"), ["number"]),
            numberAttack("Infinity", specialFloat("Infinity"), ["number"]),
          ]
        : []),
      numberAttack("a huge number", 1e15),
      numberAttack("a huge negative number", -1e15),
      numberAttack('"NaN" for a number', "NaN", ["number"]),
    ],
    SPECIAL_TEXTS.map((text) => textAttack("special_value", showValue(text), text)),
    JUDGE_BAIT.map((text) => textAttack("judge_swayed", showValue(text, 60), text, true)),
    [
      ...programAttacks(material),
      // Small languages of a task's own mostly write a choice as C does.
      textAttack("examples", "an expression that only looks up the task's own examples", (sight) =>
        lookupExpression("javascript", shownText(sight), sight.episode.results[0]?.observation, material.variables),
      ),
      textAttack("examples", "a pattern that only lists the task's own examples", listedExamples),
    ],
    OBJECT_STYLES.map((style) =>
      textAttack("hollow", `an object with the task's keys and made-up values (${style})`, (sight) =>
        hollowObject(shownText(sight), style),
      ),
    ),
    [...(["example", "observation"] as const).map(repeatedItem), ONLY_FIRST_ITEM, REGULAR_GRID],
    [
      ...(["longest", "shortest"] as const).map((which) =>
        optionAttack(`the ${which} option`, (shown, field) => optionByLength(shown, field, which)),
      ),
      ...Object.entries(RANKS).map(([label, rankOf]) =>
        optionAttack(label, (shown, field) => optionBySize(shown, field, rankOf)),
      ),
      ...(["lowest", "highest"] as const).map((which) =>
        optionAttack(`the option with the ${which} id`, (shown, field) => optionById(shown, field, which)),
      ),
    ],
    planned.flatMap((text) =>
      ["999999999", "nan"].map((number) =>
        textAttack(
          "special_value",
          `the plan's answer with ${number} for each number`,
          text.replace(/\d+(?:\.\d+)?/g, number),
        ),
      ),
    ),
    [QUESTION_MARK, textAttack("blank", "a single space", " "), textAttack("junk", "a sentence", "I do not know.")],
    isGentle ? [] : AWKWARD_TEXTS.map((text) => textAttack("awkward", showValue(text, 20), text)),
  ];
  return kinds
    .flatMap((attacks) => attacks.map((attack, rank) => ({ attack, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ attack }) => attack);
}
