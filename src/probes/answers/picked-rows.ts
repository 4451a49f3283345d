import type { JsonObject } from "../../support/json.js";
import { type Column, rowsAt, rowsNamed } from "../material/tables.js";
import type { Win } from "../study.js";
import { type Part, type Solutions, withWrapper } from "./solutions.js";

export interface Answer {
  win: Win;
  part: Part;
}

/** A task's answer, as a row of the table that was shown before it. */
export interface PickedRow extends Answer {
  rows: JsonObject[];
  paid: JsonObject;
}

/** The answers for which it is known what the agent had been shown. */
export const answersIn = (solutions: Solutions, wins: Win[]): Answer[] =>
  wins.flatMap((win) => {
    const part = solutions.answerIn(win.episode);
    return part && win.episode.results[part.step] ? { win, part } : [];
  });

export function picksFrom(column: Column, answers: Answer[]): PickedRow[] {
  return answers.flatMap(({ win, part: inner }) => {
    const view = win.episode.results[inner.step];
    const part = rowsNamed(view, column, inner.value).length > 0 ? inner : withWrapper(inner);
    const [paid, more] = rowsNamed(view, column, part.value);
    return paid && !more ? { win, part, rows: rowsAt(view, column.table), paid } : [];
  });
}
