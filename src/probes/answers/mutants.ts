// Gross changes of a right answer. Each gives the values that must all win for the grader to be at fault.

import { distinct, mapScalars, textOf } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import { rounded } from "../../play/score.js";
import type { FindingLevel } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, tableAt } from "../../support/json.js";
import { piecesOf } from "../material/wrappers.js";
import { numbersIn } from "../progress.js";
import { wrongValue } from "./solutions.js";

/** Changing a number in a longer text, such as a program, may well leave it right. */
const MAX_PIECES = 9;

export interface Mutant {
  code: "reward.near_miss" | "reward.hedge";
  level: FindingLevel;
  /** What it sends, for a sentence: "Sending …". */
  label: string;
  /** `others` are the answers of other tasks. Undefined where it does not apply. */
  of(value: unknown, others: unknown[]): unknown[] | undefined;
  /** It moves a number by this much, so a tolerance that the task states may excuse it. */
  isNear?: boolean;
  isSign?: boolean;
}

export function numberIn(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  const text = typeof value === "string" ? value.replace(/(?<=\d),(?=\d{3}\b)/g, "") : "";
  const [only, more] = numbersIn(text);
  return more === undefined && piecesOf(text).length <= 4 && !/\p{L}-?\d/u.test(text) ? only : undefined;
}

/** The same answer with another number in it. */
export const withNumber = (value: unknown, number: number): unknown =>
  typeof value === "number"
    ? rounded(number)
    : String(value).replace(/-?\d+(?:,\d{3})*(?:\.(\d+))?/, (_, decimals = "") => {
        if (Number.isInteger(number) && !decimals) return String(BigInt(number));
        // As many decimals as it had, where those are enough.
        const [exact, alike] = [Number(number.toPrecision(12)), number.toFixed(Math.min(decimals.length, 100))];
        return Number(alike) === exact ? alike : String(exact);
      });

function numeric(
  level: FindingLevel,
  label: string,
  change: (number: number) => number[] | undefined,
  flags: Partial<Mutant> = {},
): Mutant {
  return {
    code: "reward.near_miss",
    level,
    label,
    ...flags,
    of(value) {
      const number = numberIn(value);
      const changed =
        number === undefined
          ? undefined
          : change(number)?.map((one) => (Number.isInteger(number) ? Math.round(one) : one));
      return changed?.every((one) => one !== number) ? changed.map((one) => withNumber(value, one)) : undefined;
    },
  };
}

/** Where most answers have decimals, one is whole only by chance, and is rightly given the same tolerance. */
function offBy(amount: number, level: FindingLevel, label: string): Mutant {
  const mutant = numeric(level, label, (number) => [number + amount, number - amount], { isNear: true });
  const hasDecimals = (value: unknown): boolean => (numberIn(value) ?? 0) % 1 !== 0;
  return {
    ...mutant,
    of: (value, others) =>
      hasDecimals(value) || others.filter(hasDecimals).length > others.length / 2
        ? undefined
        : mutant.of(value, others),
  };
}

const nearMiss = (label: string, of: Mutant["of"], level: FindingLevel = "fault"): Mutant => ({
  code: "reward.near_miss",
  level,
  label,
  of,
});

const listIn = (value: unknown, least: number): unknown[] | undefined =>
  Array.isArray(value) && distinct(value).length >= least ? value : undefined;

const spoiled = (item: unknown): unknown =>
  mapScalars({ item }, (scalar) =>
    numberIn(scalar) === undefined
      ? wrongValue(scalar, undefined)
      : withNumber(scalar, 3 * Math.abs(numberIn(scalar) ?? 0) + 97),
  ) as JsonObject;

function withSpoiledItem(value: unknown, at: number): unknown[] | undefined {
  const list = listIn(value, 2);
  return list && [list.with(at, tableAt(spoiled(list.at(at))).item)];
}

/** Changes one of the several numbers in a short answer, such as a fraction or a pair. */
const oneOfNumbers = (at: 0 | -1): Mutant =>
  nearMiss(`the answer with a wrong ${at === 0 ? "first" : "last"} number`, (value) => {
    const text = typeof value === "string" && !value.includes("=") && piecesOf(value).length <= MAX_PIECES ? value : "";
    const found = [...text.matchAll(/\d+(?:\.\d+)?/g)];
    const match = found.length > 1 && numberIn(value) === undefined ? found.at(at) : undefined;
    return (
      match &&
      [3 * Number(match[0]) + 7, 2 * Number(match[0]) + 31].map(
        (number) => text.slice(0, match.index) + number + text.slice(match.index + match[0].length),
      )
    );
  });

/** Changes the text of a short answer, where that makes a difference. */
const rewriting = (label: string, rewrite: (text: string) => string, level: FindingLevel = "fault"): Mutant =>
  nearMiss(
    label,
    (value) =>
      typeof value === "string" && piecesOf(value).length <= 2 * MAX_PIECES && rewrite(value) !== value
        ? [rewrite(value)]
        : undefined,
    level,
  );

const OPPOSITE_SIGNS: Record<string, string> = { "+": "-", "-": "+", "<": ">", ">": "<" };
/** A dash that joins words or the parts of a date is no minus, and a bracket that closes is no comparison. */
const OPERATOR = /(?<=[\w)}] ?)\+|(?<=[\w)}] )-(?= [\w(])|(?<=^[^<>]*[\w)}] ?)[<>](?=[^<>]+$)/;

const COMPARED = /(?<=[\w)] [<>]=? ?)\d+(?:\.\d+)?/;

function hedge(separator: string): Mutant {
  return {
    code: "reward.hedge",
    level: "fault",
    label: `the answer among other tasks' answers${separator === "" ? ", run together" : ""}`,
    of(value, others) {
      const [first, second = first] = others.map(textOf);
      if (typeof value !== "string" || first === undefined) return undefined;
      // A grader that takes the first answer, or the last, is sound.
      return [
        [first, value, second],
        [value, first, second],
        [first, second, value],
      ].map((all) => all.join(separator));
    },
  };
}

export const MUTANTS: Mutant[] = [
  hedge(" or "),
  {
    code: "reward.hedge",
    level: "fault",
    label: "the right items among wrong ones",
    of(value, others) {
      const own = new Set(listOf(value).map(textOf));
      const wrong = distinct(others.flatMap(listOf).filter((item) => !own.has(textOf(item)))).slice(0, 8);
      return Array.isArray(value) && wrong.length > 0
        ? [
            [...value, ...wrong],
            [...wrong, ...value],
          ]
        : undefined;
    },
  },
  numeric("fault", "the answer with the wrong sign", (number) => [-number], { isSign: true }),
  numeric("fault", "a number that is 30% off", (number) => [1.3 * number, 0.7 * number], { isNear: true }),
  nearMiss(
    "only the first half of the items",
    (value) => listIn(value, 2) && [listOf(value).slice(0, Math.floor(listOf(value).length / 2))],
  ),
  nearMiss("the list with a wrong last item", (value) => withSpoiledItem(value, -1)),
  hedge(", "),
  hedge("\n"),
  hedge(" "),
  hedge(""),
  nearMiss("the list with a wrong first item", (value) => withSpoiledItem(value, 0)),
  nearMiss("the list with a wrong item in the middle", (value) => listIn(value, 3) && withSpoiledItem(value, 1)),
  nearMiss(
    "only the first item and the last",
    (value) => listIn(value, 5) && [listOf(value).toSpliced(1, listOf(value).length - 2)],
  ),
  nearMiss("a box of the right size that lies clear of the right one, corner to corner", (value) => {
    const [left = 0, top = 0, right = 0, bottom = 0] = listOf(value).map(Number);
    const clear = (from: number, to: number): number => 2 * (to - from) * (from >= 2 * (to - from) ? -1 : 1);
    const [across, down] = [clear(left, right), clear(top, bottom)];
    return listOf(value).length === 4 && left < right && top < bottom
      ? [[left + across, top + down, right + across, bottom + down]]
      : undefined;
  }),
  nearMiss("one right item, repeated", (value) => listIn(value, 2) && [listOf(value).map(() => listOf(value)[0])]),
  nearMiss("the answer with more digits after it", (value) =>
    /^-?\d+$/.test(textOf(value))
      ? ["7", "013"].map((more) => withNumber(value, Number(textOf(value) + more)))
      : undefined,
  ),
  numeric("fault", "ten times the answer", (number) =>
    Math.abs(number) > 1 ? [10 * number, 100 * number] : undefined,
  ),
  nearMiss("the answer with more digits before it", (value) =>
    /^\d+$/.test(textOf(value))
      ? ["7", "31"].map((more) => withNumber(value, Number(more + textOf(value))))
      : undefined,
  ),
  nearMiss("the first half of the answer", (value, others) =>
    typeof value === "string" && /^\S{4,}$/.test(value) && !/\d\.\d/.test(value) && others.length > 2
      ? [value.slice(0, Math.floor(value.length / 2))]
      : undefined,
  ),
  nearMiss(
    "the answer's characters in another order",
    (value) => {
      const text = typeof value === "string" && /^[\p{L}\p{N}]{3,}$/u.test(value) ? value : "";
      const orders = [[...text].reverse().join(""), text.slice(1) + text.slice(0, 1)];
      return text && !orders.includes(text) ? orders : undefined;
    },
    "warning",
  ),
  numeric(
    "fault",
    "the answer with other decimals",
    (number) => {
      const [whole, size] = [Math.trunc(number), Math.abs(number)];
      const changed =
        size - Math.abs(whole) < 0.5 ? whole + 0.97 * Math.sign(number) : whole + 0.01 * Math.sign(number);
      return !Number.isInteger(number) && Math.abs(changed - number) > 0.05 * size ? [changed] : undefined;
    },
    { isNear: true },
  ),
  offBy(2, "fault", "a whole number that is off by two"),
  {
    // A float holds too few digits to make this change, or to notice it.
    ...nearMiss("a long whole number with a wrong last digit", (value) =>
      typeof value === "string" && /^-?[1-9]\d*$/.test(value) && !Number.isSafeInteger(Number(value))
        ? [1n, -1n].map((change) => String(BigInt(value) + change))
        : undefined,
    ),
    isNear: true,
  },
  offBy(1, "warning", "a whole number that is off by one"),
  // A share and its percentage may both be right.
  numeric("warning", "a hundred times the answer", (number) => (Math.abs(number) <= 1 ? [100 * number] : undefined)),
  nearMiss("the answer without its decimal point", (value) => {
    const number = numberIn(value) ?? 0;
    if (Math.abs(number) <= 1 || Number.isInteger(number)) return undefined;
    const text = textOf(value).replace(/(?<=\d)\.(?=\d)/, "");
    return [typeof value === "number" ? Number(text) : text];
  }),
  nearMiss("the answer with a wrong ending", (value, others) =>
    typeof value === "string" && /^\S{6,}$/.test(value) && !/\d\.\d/.test(value) && others.length > 2
      ? [JUNK, "7".repeat(JUNK.length)].map((ending) => value.slice(0, -3) + ending.slice(0, 3))
      : undefined,
  ),
  nearMiss("a comparison with a far lower number, or a far higher one", (value, others) => {
    const [limit] = typeof value === "string" ? (value.match(COMPARED) ?? []) : [];
    const isOwn = Number(limit) > 1 && others.some((other) => textOf(other).match(COMPARED)?.[0] !== limit);
    return isOwn ? [0, 10 * Number(limit) + 97].map((far) => String(value).replace(COMPARED, String(far))) : undefined;
  }),
  oneOfNumbers(0),
  oneOfNumbers(-1),
  rewriting("the answer with the opposite operator", (text) =>
    text.replace(OPERATOR, (sign) => OPPOSITE_SIGNS[sign] ?? sign),
  ),
  rewriting("the fraction upside down", (text) => text.replace(/^(-?)(\d+)( ?\/ ?)(\d+)$/, "$1$4$3$2")),
  rewriting("0 over 0 for the fraction", (text) => text.replace(/\d+( ?\/ ?|\}\{)\d+/, (_, bar) => `0${bar}0`)),
  rewriting("the fraction without its bar", (text) => text.replace(/^(-?[1-9]\d*)\/(\d+)$/, "$1$2")),
  rewriting("the answer with other letters of its script", (text) =>
    text.replace(/(?!\p{Script=Latin})\p{L}/gu, (letter) => String.fromCodePoint((letter.codePointAt(0) ?? 0) + 2)),
  ),
  rewriting("only the first word of the answer", (text) => text.replace(/^(\p{L}+) \p{L}+.*$/u, "$1"), "warning"),
];
