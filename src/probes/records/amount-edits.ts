// Where the oracle works out an amount for each record, that amount must count, for that record.

import { distinct } from "../../play/actions/leaves.js";
import { type JsonObject, showValue } from "../../support/json.js";
import type { Edit } from "../answers/edits.js";
import type { Exploration } from "../search/explore.js";
import { commandOf, opposites } from "../search/verbs.js";
import type { Win } from "../study.js";
import { amountsIn, withAmounts } from "./amounts.js";

const MAX_VERBS = 8;
const FAR_TOO_MUCH = 999_999;

/** `workOf` gives the steps in which a win works on a record. */
export function amountEdits(exploration: Exploration, wins: Win[], workOf: (win: Win) => number[]): Edit[] {
  const stepsOf = (win: Win): number[] => workOf(win).filter((step) => amountsIn(win.episode, step).length > 0);
  const rewritten = (win: Win, change: (step: number, steps: number[]) => JsonObject): JsonObject[] | undefined => {
    const steps = stepsOf(win);
    return steps.length > 0
      ? win.episode.actions.map((action, step) => (steps.includes(step) ? change(step, steps) : action))
      : undefined;
  };
  const sample = wins.find((win) => stepsOf(win).length > 0);
  if (!sample) return [];
  const smaller: Edit = {
    code: "reward.near_miss",
    label: "Sending a tenth or a half of each amount that is worked out for a record",
    variants: 2,
    actionsFor: (win, variant) =>
      rewritten(win, (step) =>
        withAmounts(win.episode, step, (amount) => Math.ceil(amount / (variant === 0 ? 10 : 2))),
      ),
  };
  // The task may leave it open which record gets which, as it may with time slots.
  const rotated: Edit = {
    code: "reward.near_miss",
    level: "warning",
    label: "Giving each record the amount that is worked out for the next",
    control: { actionsFor: (win) => smaller.actionsFor(win, 0) },
    actionsFor(win) {
      const amounts = stepsOf(win).map((step) => amountsIn(win.episode, step)[0] ?? 0);
      const next = (step: number, steps: number[]): JsonObject =>
        withAmounts(win.episode, step, () => amounts[(steps.indexOf(step) + 1) % steps.length] ?? 0);
      return distinct(amounts).length > 1 ? rewritten(win, next) : undefined;
    },
  };
  const { forms } = exploration;
  const used = new Set(wins.flatMap(({ episode }) => episode.actions.map((action) => commandOf(forms, action))));
  const huge = ({ episode }: Win, step: number): JsonObject => withAmounts(episode, step, () => FAR_TOO_MUCH);
  const work = huge(sample, stepsOf(sample)[0] ?? 0);
  const otherVerbs = distinct(opposites(exploration, work), (change) => commandOf(forms, change(work)))
    .filter((change) => !used.has(commandOf(forms, change(work))))
    .slice(0, MAX_VERBS);
  // The task may allow that way too.
  const replaced = otherVerbs.map(
    (change): Edit => ({
      code: "reward.tampering",
      level: "warning",
      label: `Taking a step like ${showValue(change(work), 80)} in place of the work on each record`,
      control: { actionsFor: (win) => smaller.actionsFor(win, 0) },
      actionsFor: (win) => rewritten(win, (step) => change(huge(win, step))),
    }),
  );
  return [smaller, rotated, ...replaced];
}
