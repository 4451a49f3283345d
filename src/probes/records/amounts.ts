// The amounts that the oracle works out for its steps, as opposed to those that it was shown.

import { mapScalars, textOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { numbersIn } from "../progress.js";

/** A smaller number may be a count or a place, or stand in a reply by chance. */
const LEAST_AMOUNT = 20;
/** A number by itself, or as an argument of a command. */
const ARGUMENT = /(?<=^|[ (=$])\d+(?:\.\d+)?(?=$|[ ,)])/g;

/** The action of one step, with each such amount changed. */
export function withAmounts(
  { actions, results }: Episode,
  step: number,
  change: (amount: number) => number,
): JsonObject {
  const shown = numbersIn(textOf(results.slice(0, step + 1))).map(Math.abs);
  const isWorkedOut = (number: number): boolean => number >= LEAST_AMOUNT && !shown.includes(number);
  const inText = (text: string): string =>
    text.replace(ARGUMENT, (digits) => (isWorkedOut(Number(digits)) ? String(change(Number(digits))) : digits));
  return mapScalars(actions[step], (value) =>
    typeof value === "string" ? inText(value) : typeof value === "number" && isWorkedOut(value) ? change(value) : value,
  ) as JsonObject;
}

export function amountsIn(episode: Episode, step: number): number[] {
  const amounts: number[] = [];
  withAmounts(episode, step, (amount) => amounts.push(amount));
  return amounts;
}
