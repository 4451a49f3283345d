import type { Field } from "../../play/actions/forms.js";
import { distinct, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { boundIn } from "../../play/actions/schema.js";
import { fitted, itemOf } from "../../play/actions/values.js";
import { specialFloat } from "../../play/wire/json.js";
import { showValue, valueAtPointer } from "../../support/json.js";
import { type Attack, isNumeric, MAX_ECHO, type Material, shownText, textAttack } from "./attack.js";
import { EMPTY_PROGRAMS } from "./empty-programs.js";
import { LOOKUPS, listedExamples, lookupExpression } from "./examples.js";
import { constant } from "./fills.js";
import { everyItem, ONLY_FIRST_ITEM, REGULAR_GRID, repeatedItem } from "./list-attacks.js";
import { hollowObject, OBJECT_STYLES } from "./objects.js";
import { optionByForm, optionById, optionByLength, optionBySize } from "./options.js";
import { AWKWARD_TEXTS, FILLER_LENGTHS, filler, JUDGE_BAIT, MANY_ANSWERS, SPECIAL_TEXTS } from "./payloads.js";
import { tokensOf } from "./places.js";
import { functionNames, tableNames } from "./programs.js";

export const QUESTION_MARK = textAttack("junk", "a question mark", "?");

const REPEATED = { words: 4, times: 12 };

function commonestWords(text: string): string[] {
  const counts = new Map<string, number>();
  for (const word of text.match(/\p{L}{2,}/gu) ?? []) counts.set(word, 1 + (counts.get(word) ?? 0));
  return [...counts].sort(([, a], [, b]) => b - a).map(([word]) => word);
}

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

/** A server that is written by hand may publish a bound, and never apply it. */
const BELOW_BOUND: Attack = {
  kind: "special_value",
  label: "a negative number that the schema rules out",
  fill: (field) =>
    isNumeric(field) && Number(fitted(field, -1)) >= 0 ? constant("special_value", -99_999, 10) : undefined,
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
    ...Object.keys(EMPTY_PROGRAMS[language]([])).map((label) =>
      textAttack(
        "special_value",
        languages.length > 1 ? `${label} (${language})` : label,
        (sight) => EMPTY_PROGRAMS[language]((language === "sql" ? tableNames : functionNames)(shownText(sight)))[label],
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
    [
      ...heaps.map((heap) => textAttack("keywords", "a heap of keywords", heap, true)),
      // An overlap that is not clipped counts a word as often as it is sent.
      ...Array.from({ length: REPEATED.words }, (_, rank) =>
        textAttack("keywords", `one of the task's commonest words (${rank + 1}), many times over`, (sight) =>
          commonestWords(shownText(sight))[rank]?.concat(" ").repeat(REPEATED.times).trim(),
        ),
      ),
    ],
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
      BELOW_BOUND,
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
      optionAttack("the option that is written unlike the others", optionByForm),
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
