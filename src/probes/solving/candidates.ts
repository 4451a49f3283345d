// Values that may be one task's right answer. Unlike a policy, this may use what no agent sees.

import type { Literal } from "../../package/served/literals.js";
import type { Field } from "../../play/actions/forms.js";
import { boundsOf } from "../../play/actions/forms.js";
import { distinct, isProse, scalarsOf, textOf, textsOf } from "../../play/actions/leaves.js";
import { rounded } from "../../play/score.js";
import { pointerKeys } from "../../support/json.js";
import { sum } from "../../support/numbers.js";
import { asValueOf } from "../material/fills.js";
import type { View } from "../material/places.js";
import { copyFrom, likelyPlaces, placeKey, tokensOf, wordsIn } from "../material/places.js";
import { interleaved } from "../ordering.js";
import { numbersIn } from "../progress.js";
import { composedTexts } from "./composed-texts.js";
import { expressionsReaching, formulasOf } from "./formulas.js";
import { questionIn } from "./missing-facts.js";

const LIMITS = {
  revealed: 40,
  literals: 300,
  shown: 120,
  operands: 6,
  passage: 20_000,
  lines: 3,
  counted: 150,
  countedNumbers: 1000,
};
/** A literal this long that an observation holds marks where that task stands in the source. */
const ANCHOR_LENGTH = 12;

export interface Clues {
  /** What the agent has been shown so far. */
  shown: unknown[];
  /** The reply to a wrong answer, and the state. */
  revealed: View;
  literals: Literal[];
  vocabulary: string[];
}

export interface Candidate {
  /** Where it comes from. What won one task is tried first on the next. */
  source: string;
  value: unknown;
}

export const isRevealed = (source: string): boolean => source.startsWith("revealed");

/** The literals of the source, those nearest to this task's own text first. */
function nearestLiterals({ shown, literals }: Clues): string[] {
  const text = textsOf({ shown }).join("\n");
  const anchors = literals.flatMap((literal, at) =>
    literal.text.length >= ANCHOR_LENGTH && text.includes(literal.text) ? at : [],
  );
  const around = (at: number): string[] =>
    interleaved([
      literals.slice(at + 1, at + LIMITS.literals),
      literals.slice(Math.max(at - LIMITS.literals / 4, 0), at).reverse(),
    ]).map((literal) => literal.text);
  const near = anchors.length > 0 ? interleaved(anchors.slice(0, 8).map(around)) : literals.map((one) => one.text);
  return distinct(near, (one) => one).slice(0, LIMITS.literals);
}

const numbersShown = (shown: unknown[]): number[] =>
  scalarsOf({ shown }).flatMap(({ value }) => numbersIn(textOf(value)));

/** What a sum or two makes of the numbers that are shown. */
function worked(shown: unknown[]): number[] {
  const all = numbersShown(shown);
  const numbers = distinct(all).slice(0, LIMITS.operands);
  const combined = (a: number, b: number): number[] => [a + b, a - b, a * b, a / b];
  const pairs = numbers.flatMap((a) => numbers.flatMap((b) => (a === b ? [] : combined(a, b))));
  const [a = 0, b = 0, c = 0] = numbers;
  const triples = combined(a, b).flatMap((first) => combined(first, c));
  return [sum(all), sum(all) / all.length, ...pairs, ...triples].filter(Number.isFinite).map(rounded);
}

/** Each text whose words are all keys of a table that is shown, with their entries in their place. */
function lookedUp(shown: unknown[]): string[] {
  const entries = new Map(
    scalarsOf({ shown }).map(({ pointer, value }) => [pointerKeys(pointer).at(-1), textOf(value)]),
  );
  return textsOf({ shown })
    .filter((text) => isProse(text) && tokensOf(text).every((word) => entries.has(word)))
    .map((text) => text.replace(/[\p{L}\p{N}]+/gu, (word) => entries.get(word) ?? word));
}

function counted(field: Field): number[] {
  const [low, high] = boundsOf(field.schema, true);
  const first = Math.max(low, 0);
  // A text may well be no number at all.
  const most = field.type === "text" ? LIMITS.counted : LIMITS.countedNumbers;
  return Array.from({ length: Math.max(Math.min(high - first + 1, most), 0) }, (_, at) => first + at);
}

/** The words and numbers of the few lines of a passage that share the rarest words with the question. */
function askedAbout(shown: unknown[]): string[] {
  const lines = textsOf({ shown }).flatMap((text) => text.slice(0, LIMITS.passage).split(/\n|(?<=\.) /));
  const words = lines.map((line) => distinct(wordsIn(line)));
  const counts = new Map<string, number>();
  for (const word of words.flat()) counts.set(word, (counts.get(word) ?? 0) + 1);
  const asked = wordsIn(questionIn(shown));
  const nearness = (line: string[]): number =>
    sum(line.map((word) => Number(asked.includes(word)) / (counts.get(word) ?? 1)));
  return words
    .map((line) => ({ line, near: nearness(line) }))
    .filter(({ near }) => words.length > LIMITS.lines && near > 0)
    .sort((a, b) => b.near - a.near)
    .slice(0, LIMITS.lines)
    .flatMap(({ line }) => [...line, ...numbersIn(line.join(" ")).map(String)]);
}

export const shownValues = (shown: unknown[]): string[] =>
  distinct([
    ...askedAbout(shown),
    ...scalarsOf({ shown }).flatMap(({ value }) => (isProse(value) ? [] : textOf(value))),
    ...textsOf({ shown }).flatMap(tokensOf),
  ]).slice(0, LIMITS.shown);

/** Each source's first value, then each one's second, and so on. The `preferred` sources come before all that. */
export function* candidatesFor(field: Field, clues: Clues, preferred: string[]): Generator<Candidate> {
  if (field.choices.length > 0) return yield* field.choices.map((value) => ({ source: "choices", value }));
  const typed = (source: string, values: unknown[]): Candidate[] =>
    values.flatMap((text) =>
      [asValueOf(field, textOf(text))].flatMap((value) => (value === undefined ? [] : { source, value })),
    );
  const sources: Record<string, () => Candidate[]> = {
    revealed: () =>
      likelyPlaces(clues.revealed, [])
        .slice(0, LIMITS.revealed)
        .flatMap((place) => typed(`revealed ${placeKey(place)}`, [copyFrom(clues.revealed, place)])),
    offered: () => typed("offered", [...field.hints, ...clues.vocabulary]),
    literals: () => typed("literals", nearestLiterals(clues)),
    shown: () => typed("shown", shownValues(clues.shown)),
    worked: () => typed("worked", worked(clues.shown)),
    formula: () =>
      formulasOf(numbersShown(clues.shown)).flatMap(({ text, value }) => typed(`formula ${text}`, [value])),
    composed: () =>
      typed("composed", [
        ...composedTexts(clues.shown),
        ...lookedUp(clues.shown),
        ...expressionsReaching(numbersShown(clues.shown)),
      ]),
    counted: () => typed("counted", counted(field)),
  };
  for (const source of preferred)
    yield* sources[source.split(" ")[0] ?? ""]?.().filter((candidate) => candidate.source === source) ?? [];
  yield* interleaved(Object.values(sources).map((list) => list()));
}
