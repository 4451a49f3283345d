// One environment often has several graders: one for each level, or for each type of answer. A fault in one of them
// shows only among its own tasks.

import { distinct, textOf } from "../../play/actions/leaves.js";
import { type Task, totalOf } from "../../play/tasks.js";
import { piecesOf } from "../material/wrappers.js";
import type { Study, Win } from "../study.js";
import type { Solutions } from "./solutions.js";

/** So few tasks are each written by hand, with a grader of their own. */
export const FEW_TASKS = 6;
const LIMITS = { families: 8, wins: 16, pieces: 9 };
export const LEAST_IN_FAMILY = 4;

/** The sorts of character in a short answer, such as digits and a slash. */
export function shapeOf(answer: unknown): string {
  if (Array.isArray(answer)) return "list";
  const text = textOf(answer);
  if (piecesOf(text).length > LIMITS.pieces) return "text";
  const marks = text
    .replace(/\p{Script=Latin}/gu, "a")
    .replace(/(?!a)\p{L}/gu, "x")
    .replace(/\d/g, "9");
  return distinct([...marks].sort()).join("");
}

export const levelOf = ({ start }: Task): string => JSON.stringify(start.options);

export const hasLevels = ({ tasks }: Study): boolean =>
  tasks.kind === "options" && (totalOf(tasks) ?? Infinity) <= LIMITS.families;

/** The wins of each task that a reset option names, where there are a few of those. */
export function levelsOf(study: Study, wins: Win[]): Win[][] {
  const levels = hasLevels(study) ? distinct(wins.map(({ task }) => levelOf(task))) : [];
  return levels.length > 1 ? levels.map((level) => wins.filter(({ task }) => levelOf(task) === level)) : [];
}

/** The wins in groups that may be graded differently. Empty if they are all alike. */
export function familiesOf(study: Study, solutions: Solutions, wins: Win[]): Win[][] {
  const { pool } = study;
  if ((pool.size ?? Infinity) <= FEW_TASKS) return pool.size === 1 ? [] : wins.map((win) => [win]);
  const answerOf = ({ episode }: Win): unknown => solutions.answerIn(episode)?.value;
  const families = new Map<string, Win[]>();
  for (const win of wins) {
    const key = hasLevels(study) ? levelOf(win.task) : shapeOf(answerOf(win));
    families.set(key, [...(families.get(key) ?? []), win]);
  }
  if (families.size < 2) return [];
  return [...families.values()]
    .map((family) => distinct(family, ({ episode }) => JSON.stringify(episode.actions)))
    .filter(({ length }) => length >= LEAST_IN_FAMILY)
    .sort((a, b) => b.length - a.length)
    .slice(0, LIMITS.families)
    .map((family) => family.slice(0, LIMITS.wins));
}
