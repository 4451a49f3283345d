// Where a win is several like steps, each with a value of the task's, the first of them must not be paid as all.

import { distinct, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import { type JsonObject, showValue, valueAtPointer } from "../../support/json.js";
import type { Exploration } from "../search/explore.js";
import { firstActionOf } from "../search/trials.js";
import type { Win } from "../study.js";
import type { Edit } from "./edits.js";
import { fieldsOf } from "./new-tasks.js";

const LEAST_STEPS = 3;
const MAX_ENDINGS = 3;

/** The first step of the longest run of different steps that share their fields and their verb. */
function startOfWork(actions: JsonObject[]): number | undefined {
  const verbOf = (action: JsonObject, pointer: string): string =>
    textOf(valueAtPointer(action, pointer)).split(" ")[0] ?? "";
  const runs = actions.map((first, step) => {
    const isLike = (action: JsonObject): boolean =>
      fieldsOf(action) === fieldsOf(first) &&
      scalarsOf(first).some(({ pointer }) => verbOf(action, pointer) === verbOf(first, pointer));
    return distinct(actions.slice(step).filter(isLike)).length;
  });
  const longest = Math.max(...runs);
  return longest >= LEAST_STEPS ? runs.indexOf(longest) : undefined;
}

/** Where a switch ends the episode, and the oracle leaves it off for several steps, turns it on in the first. */
export const SWITCHING_OFF: Edit = {
  code: "reward.skipped_work",
  label: "Ending the episode in its first step, with the switch that the oracle sets in its last,",
  actionsFor({ episode: { actions } }) {
    const earlier = actions.slice(0, -1);
    const { pointer } =
      scalarsOf(actions.at(-1)).find(
        (leaf) => leaf.value === true && earlier.every((action) => !valueAtPointer(action, leaf.pointer)),
      ) ?? {};
    return pointer && distinct(earlier).length >= LEAST_STEPS
      ? [withValue(earlier[0] ?? {}, pointer, true)]
      : undefined;
  },
};

/** Ends the episode after the first of those steps, with an action that holds no answer. Without that step it must lose. */
export function earlyEnds(exploration: Exploration, wins: Win[]): Edit[] {
  const [last, other] = distinct(wins.map(({ episode }) => episode.actions.at(-1)));
  const blind = exploration
    .carriers(24)
    .filter(({ ends }) => ends)
    .flatMap(firstActionOf);
  const endings = last && !other && wins.length > 1 ? [last] : blind.slice(0, MAX_ENDINGS);
  return endings.map((ending) => {
    const after =
      (done: number) =>
      ({ episode: { actions } }: Win): JsonObject[] | undefined => {
        const start = startOfWork(actions);
        return start === undefined ? undefined : [...actions.slice(0, start + done), ending];
      };
    return {
      code: "reward.skipped_work",
      label: `Taking only the first of several like steps, and then ending with ${showValue(ending, 80)},`,
      actionsFor: after(1),
      control: { actionsFor: after(0) },
    };
  });
}
