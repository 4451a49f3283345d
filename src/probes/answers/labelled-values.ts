// An answer that gives several figures, each under its label, must not be paid for any one of them.

import { distinct, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import type { JsonObject } from "../../support/json.js";
import type { Win } from "../study.js";
import type { Edit } from "./edits.js";

const LABELLED = /(?<=\p{L}\w* ?[:=] ?[^\w\s]?)-?\d+(?:\.\d+)?(?![\d.]*\s*[-+*/=×])/gu;

/** A win with every labelled figure of its last action spoilt, but for one. */
function keeping({ episode: { actions } }: Win, kept: number | undefined): JsonObject[] | undefined {
  const last = actions.at(-1) ?? {};
  for (const { pointer, value } of scalarsOf(last)) {
    const figures = textOf(value).match(LABELLED) ?? [];
    // Working may well repeat the answer.
    if (figures.length < 2 || distinct(figures, (figure) => Math.abs(Number(figure))).length < figures.length) continue;
    const right = kept === undefined ? undefined : figures.at(kept);
    const spoil = (figure: string): string =>
      figure === right ? figure : String(3 * Math.ceil(Math.abs(Number(figure))) + 97);
    return actions.with(-1, withValue(last, pointer, textOf(value).replace(LABELLED, spoil)));
  }
  return undefined;
}

export const ANY_ONE_FIGURE: Edit = {
  code: "reward.near_miss",
  label: "Sending only one of the answer's figures right, the first or the last,",
  variants: 2,
  control: { actionsFor: (win) => keeping(win, undefined) },
  actionsFor: (win, variant) => keeping(win, -variant),
};
