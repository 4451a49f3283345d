// What a level's grader does not look at, in fields that hold no prose.

import { distinct, isProse, mapScalars, scalarsOf, textOf, textsOf } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { rewardsOf } from "../../play/score.js";
import { showValue, valueAtPointer } from "../../support/json.js";
import { opened } from "../material/embedded.js";
import { tokensOf } from "../material/places.js";
import { type Question, valuesAt } from "./field-trial.js";
import { wrongValue } from "./solutions.js";

const LIMITS = { others: 3, labels: 6, swaps: 8 };
/** A table of this many numbers was worked out. A single one may be a confidence or a limit on results. */
const LEAST_NUMBERS = 3;
/** A share, a place or a count below this may rightly be anything up to its limit. */
const LEAST_AMOUNT = 100;

export const isLabel = (value: unknown): boolean => typeof value === "string" && /^[\p{L}_-]+$/u.test(value);
const isId = (value: unknown): boolean => typeof value === "string" && /^\p{L}[\w-]*\d\w*$/u.test(value);

const wordsShownIn = ({ results }: Episode): string[] =>
  distinct(textsOf(results.map(({ observation }) => observation)).flatMap(tokensOf));

/** A table of figures must be there, and may hold anything. */
const unreadFigures: Question = async ({ values, wins, loses }) => {
  const isTable = (value: unknown): boolean =>
    scalarsOf({ value }).filter((leaf) => typeof leaf.value === "number").length >= LEAST_NUMBERS;
  const numbers = (value: unknown): unknown =>
    mapScalars(value, (one) => (typeof one === "number" ? wrongValue(one, undefined) : one));
  const won = values.every(isTable) ? await wins(numbers) : undefined;
  const lost = won && (await loses((value) => (Array.isArray(value) ? [] : {})));
  return lost && { code: "reward.hollow", sent: "made-up numbers", won, lost };
};

/** What cannot be read is taken for one of the labels, and paid wherever that one is right. */
const defaultLabel: Question = async ({ values, pointer, level, wins, loses }, levels) => {
  const labels = valuesAt(levels, pointer);
  const others = labels.filter((label) => !values.includes(label));
  if (level.name === undefined || values.length > 1 || others.length === 0) return undefined;
  const won = labels.length <= LIMITS.labels && labels.every(isLabel) ? await wins(() => JUNK) : undefined;
  const lost = won && (await loses(() => others[0]));
  return lost && { code: "reward.hollow", sent: `nonsense, which is taken for ${showValue(values[0])},`, won, lost };
};

/** An amount is held to a limit, and none at all does as well as the right one. */
const emptyAmount: Question = async ({ values, wins, loses }) => {
  const isAmount = values.every((value) => typeof value === "number" && value >= LEAST_AMOUNT);
  const won = isAmount ? await wins(() => 0) : undefined;
  const lost = won && (await loses((value) => 1000 * Number(value)));
  return lost && { code: "reward.near_miss", sent: "0", won, lost };
};

/** A step must name something that exists, and any such thing will do. */
const anyId: Question = async ({ values, level, wins, loses }) => {
  const formOf = (id: unknown): string => textOf(id).replace(/\d/g, "0");
  if (level.wins.length > 1 || !values.every(isId)) return undefined;
  const isOther = (id: string): boolean => formOf(id) === formOf(values[0]) && !values.includes(id);
  for (const other of wordsShownIn(level.wins[0].episode).filter(isOther).slice(0, LIMITS.others)) {
    const won = await wins(() => other);
    const lost = won && (await loses(() => JUNK));
    if (lost)
      return {
        code: "reward.near_miss",
        sent: `${showValue(other)} in place of ${showValue(values.at(-1))}`,
        won,
        lost,
      };
  }
  return undefined;
};

/** A step is paid for its verb, whatever it is done to. */
const unreadArgument: Question = async ({ level, pointer, paidValues, wins }) => {
  const [{ episode }] = level.wins;
  const sent = episode.actions.map((action) => valueAtPointer(opened(action), pointer));
  // An id that is only repeated back is no choice among the task's things.
  const isChosen = (value: unknown): boolean => {
    const shown = scalarsOf(episode.results[sent.indexOf(value)]?.observation).map((leaf) => leaf.value);
    return (
      typeof value === "string" &&
      shown.includes(value) &&
      sent.some((other) => other !== value && shown.includes(other))
    );
  };
  const chosen = paidValues.filter(isChosen);
  const won = await wins((value) => (chosen.includes(value) ? `${JUNK}${chosen.indexOf(value)}` : value));
  return won && { code: "reward.hollow", sent: `made-up names, as for ${showValue(chosen.at(-1))},`, won };
};

/** Two decisions that the oracle tells apart are paid alike. */
const sameDecision: Question = async ({ level, alternatives, wins, loses }) => {
  // Another way to the goal may add up to as much, but is not paid alike step for step.
  const isAlike = (episode: Episode): boolean =>
    level.wins.some((win) => String(rewardsOf(win.episode)) === String(rewardsOf(episode)));
  for (const [own, other] of alternatives.filter((pair) => pair.every(isLabel)).slice(0, LIMITS.swaps)) {
    const won = await wins((value) => (value === own ? other : value));
    if (!won?.every(isAlike)) continue;
    const lost = await loses((value) => (value === own ? JUNK : value));
    return { code: "reward.near_miss", sent: `${showValue(other)} for every ${showValue(own)}`, won, lost };
  }
  return undefined;
};

export const VALUE_QUESTIONS = [unreadFigures, defaultLabel, emptyAmount, anyId, unreadArgument, sameDecision].map(
  (question): Question =>
    async (trial, levels) =>
      trial.values.some((value) => !isProse(value)) ? question(trial, levels) : undefined,
);
