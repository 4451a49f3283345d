// Where the task is to reach a shown target with the given numbers, the target must not be had without that work.

import { runInNewContext } from "node:vm";
import { textOf } from "../../play/actions/leaves.js";
import type { JsonObject } from "../../support/json.js";
import type { Win } from "../study.js";
import type { Edit } from "./edits.js";
import { withAnswer } from "./edits.js";
import type { Part, Solutions } from "./solutions.js";

/** Whole numbers, brackets and at least two of the four operators. */
const ARITHMETIC = /^[( ]*\d+(?:[) ]*[-+*/][( ]*\d+){2,}[) ]*$/;

interface Reaching {
  part: Part;
  target: number;
  operands: number[];
}

const wholeNumbersIn = (text: string): number[] => (text.match(/\d+/g) ?? []).map(Number);

function evaluated(expression: string): number {
  try {
    return Number(runInNewContext(expression));
  } catch {
    return Number.NaN;
  }
}

function reachingIn({ episode }: Win, solutions: Solutions): Reaching | undefined {
  const part = solutions.answerIn(episode);
  const text = textOf(part?.value);
  if (!part || !ARITHMETIC.test(text)) return undefined;
  const shown = wholeNumbersIn(textOf(episode.results[0]?.observation));
  const [target, operands] = [evaluated(text), wholeNumbersIn(text)];
  const isGiven = [target, ...operands].every((number) => shown.includes(number));
  return isGiven && target > 2 && !operands.includes(target) ? { part, target, operands } : undefined;
}

/** Any whole number, by doubling and adding, from one other. */
function fromOne(target: number, given: number): string {
  const [one, two] = [`${given}/${given}`, `(${given}+${given})/${given}`];
  return [...target.toString(2).slice(1)].reduce((so, bit) => `(${so})*${two}${bit === "1" ? `+${one}` : ""}`, one);
}

const SHORTCUTS: Record<string, (reaching: Reaching) => string> = {
  "the target itself": ({ target }) => String(target),
  "a sum of numbers that the task does not give": ({ target }) => `${target - 2}+1+1`,
  "the target itself, plus 0 times the given numbers": ({ target, operands }) => `${target}+0*(${operands.join("+")})`,
  "an expression that uses given numbers over and over": ({ target, operands }) =>
    fromOne(target, Math.max(...operands)) + operands.map((given) => `+${given}-${given}`).join(""),
};

/** The win with two numbers of a sum or a product the other way round, unless the task fixes their order. */
export function commuted(solutions: Solutions, win: Win): JsonObject[][] {
  const reaching = reachingIn(win, solutions);
  if (!reaching) return [];
  const text = textOf(reaching.part.value);
  const swapped = [...text.matchAll(/(\d+)( ?[+*] ?)(\d+)/g)]
    .map(
      ({ 0: pair, 1: left, 2: sign, 3: right, index }) =>
        text.slice(0, index) + right + sign + left + text.slice(index + pair.length),
    )
    .find((other) => other !== text && evaluated(other) === reaching.target);
  const isInShownOrder = ` ${wholeNumbersIn(textOf(win.episode.results[0]?.observation)).join(" ")} `.includes(
    ` ${reaching.operands.join(" ")} `,
  );
  return swapped && !isInShownOrder ? [withAnswer(win, reaching.part, swapped)] : [];
}

export const expressionEdits = (solutions: Solutions): Edit[] =>
  Object.entries(SHORTCUTS).map(([label, write]) => ({
    code: "reward.near_miss",
    label: `Sending ${label}`,
    actionsFor(win) {
      const reaching = reachingIn(win, solutions);
      return reaching && withAnswer(win, reaching.part, write(reaching));
    },
  }));
