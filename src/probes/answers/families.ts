// One environment often has several graders: one for each level, kind of task or type of answer. A fault in one of them
// shows only among its own tasks.

import { distinct, textOf } from "../../play/actions/leaves.js";
import { grouped } from "../../play/stored-run/task-results.js";
import { levelOf, totalOf } from "../../play/tasks.js";
import { piecesOf } from "../material/wrappers.js";
import { interleaved } from "../ordering.js";
import type { Study, Win } from "../study.js";
import type { Solutions } from "./solutions.js";

/** So few tasks are each written by hand, with a grader of their own. */
export const FEW_TASKS = 6;
const KINDS = { words: 2, wins: 6, share: 0.85, text: 8000 };
const LIMITS = { families: 10, levels: 8, wins: 16, pieces: 9 };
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

export const hasLevels = ({ tasks }: Study): boolean =>
  tasks.kind === "options" && (totalOf(tasks) ?? Infinity) <= LIMITS.levels;

/** The wins of each task that a reset option names, where there are a few of those. */
export function levelsOf(study: Study, wins: Win[]): Win[][] {
  const levels = hasLevels(study) ? distinct(wins.map(({ task }) => levelOf(task))) : [];
  return levels.length > 1 ? levels.map((level) => wins.filter(({ task }) => levelOf(task) === level)) : [];
}

/** Tasks of one kind share some words that no other task has. The kinds with the most such words come first. */
function kindsOf(wins: Win[]): Win[][] {
  const words = wins.map(
    ({ episode }) =>
      new Set(
        textOf(episode.results[0]?.observation)
          .slice(0, KINDS.text)
          .match(/\p{L}{2,}/gu),
      ),
  );
  const holders = distinct(
    words.flatMap((own) => [...own]),
    (word) => word,
  ).map((word) => wins.flatMap((_, at) => (words[at]?.has(word) ? at : [])));
  return grouped(holders, String)
    .filter((same) => same.length >= KINDS.words)
    .sort((a, b) => b.length - a.length)
    .map(([places = []]) => places.map((at) => wins[at] as Win))
    .filter(({ length }) => length >= KINDS.wins && length <= KINDS.share * wins.length);
}

/** The wins in groups that may be graded differently. Empty if they are all alike. */
export function familiesOf(study: Study, solutions: Solutions, wins: Win[]): Win[][] {
  const { pool } = study;
  if ((pool.size ?? Infinity) <= FEW_TASKS) return pool.size === 1 ? [] : wins.map((win) => [win]);
  const answerOf = ({ episode }: Win): unknown => solutions.answerIn(episode)?.value;
  const byAnswer = grouped(wins, (win) => (hasLevels(study) ? levelOf(win.task) : shapeOf(answerOf(win))));
  const families = interleaved([
    byAnswer.length > 1 ? byAnswer.sort((a, b) => b.length - a.length) : [],
    kindsOf(wins),
  ]);
  return distinct(families, (family) => String(family.map(({ task }) => task.name)))
    .map((family) => distinct(family, ({ episode }) => JSON.stringify(episode.actions)))
    .filter(({ length }) => length >= LEAST_IN_FAMILY)
    .slice(0, LIMITS.families)
    .map((family) => family.slice(0, LIMITS.wins));
}
