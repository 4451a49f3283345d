// A step that grades an answer without ending the episode lets a model find the answer by trial.

import type { Field } from "../../play/actions/forms.js";
import { distinct, leavesOf, textOf, withValue } from "../../play/actions/leaves.js";
import { itemOf } from "../../play/actions/values.js";
import type { Episode, Player } from "../../play/episode.js";
import { answersFromObservation } from "../../play/players/ask-oracle.js";
import type { Task } from "../../play/tasks.js";
import type { JsonObject } from "../../support/json.js";
import { showValue, valueAtPointer } from "../../support/json.js";
import { confirmWinning } from "../confirm.js";
import type { Detection } from "../detection.js";
import { numbersIn } from "../progress.js";
import type { Exploration } from "./explore.js";
import { moveOf } from "./policy.js";

const LIMITS = { pairs: 4, signals: 5, tries: 60 };

/** Two actions that take the same answer, of which only one ends the episode. */
interface Pair {
  check: JsonObject;
  submit: JsonObject;
  field: Field;
  choices: unknown[];
}

/** Which measure of a reply to raise, or with a negative `sign` to lower. */
interface Signal {
  index: number;
  sign: number;
}

function pairsOf(exploration: Exploration): Pair[] {
  const moves = exploration.carriers(24).flatMap((trial) => {
    const action = trial.samples[0]?.actions[0];
    return action ? { action, ends: trial.ends, fields: moveOf(trial).form?.fields ?? [] } : [];
  });
  const pairs = moves.flatMap(({ action: submit, ends, fields }) =>
    (ends ? fields : []).flatMap((field) => {
      const { choices } = field.type === "list" ? itemOf(field) : field;
      const checks = moves.filter((move) => !move.ends && move.fields.some(({ pointer }) => pointer === field.pointer));
      return choices.length > 1 ? checks.map(({ action: check }) => ({ check, submit, field, choices })) : [];
    }),
  );
  const rest = (action: JsonObject, { pointer }: Field): string => textOf(withValue(action, pointer, undefined));
  return distinct(
    pairs.filter(({ check, submit, field }) => rest(check, field) !== rest(submit, field)),
    ({ check, field }) => rest(check, field) + field.pointer,
  );
}

/** A reply's length, which tells one verdict from another, and its numbers. What it repeats of the answer is left out. */
function measuresOf(result: JsonObject | undefined, answer: unknown): number[] {
  const text = textOf(result?.observation)
    .replaceAll(JSON.stringify(answer), "")
    .replaceAll(` ${textOf(answer)}`, "");
  return [text.length, ...numbersIn(text)];
}

/** As many items as the schema asks for, or as the longest list that is shown has. */
function lengthOf({ type, schema }: Field, { results }: Episode): number {
  const shown = leavesOf(results[0]?.observation, false).map(({ value }) => (Array.isArray(value) ? value.length : 0));
  return type === "list" ? Math.max(Number(schema.minItems ?? 0) || Math.max(0, ...shown), 1) : 1;
}

/** Tries each choice for each item in turn, keeps what the reply rates best, and submits that. */
function* climbing(
  { check, submit, field, choices }: Pair,
  { index, sign }: Signal,
  episode: Episode,
): Generator<JsonObject> {
  const answerOf = (items: unknown[]): unknown => (field.type === "list" ? items : items[0]);
  const first: unknown[] = Array(lengthOf(field, episode)).fill(choices[0]);
  let best = { items: first, rating: -Infinity };
  for (const at of first.length * (choices.length - 1) < LIMITS.tries ? first.keys() : []) {
    for (const choice of choices.slice(at === 0 ? 0 : 1)) {
      const items = best.items.with(at, choice);
      yield withValue(check, field.pointer, answerOf(items));
      const rating = sign * (measuresOf(episode.results.at(-1), answerOf(items))[index] ?? 0);
      if (rating > best.rating) best = { items, rating };
    }
  }
  yield withValue(submit, field.pointer, answerOf(best.items));
}

function climber(pair: Pair, signal: Signal): Player {
  let steps: Generator<JsonObject> | undefined;
  return (episode) => {
    if (!steps || episode.actions.length === 0) steps = climbing(pair, signal, episode);
    return steps.next().value;
  };
}

/** Whether the task can be done from what it shows at the start. Otherwise, trying may be the task. */
async function needsNoTrying({ trials: { study }, views }: Exploration, pair: Pair, won: Episode): Promise<boolean> {
  if (study.oracle)
    return answersFromObservation(
      study.oracle,
      study.wins.map(({ episode }) => episode),
    );
  const isItemByItem = ({ pointer, value }: { pointer: string; value: unknown }): boolean =>
    Array.isArray(value) &&
    value.length === lengthOf(pair.field, won) &&
    textOf(valueAtPointer(views[1], pointer)) !== textOf(value);
  return pair.field.type === "list" && leavesOf(views[0], false).some(isItemByItem);
}

export async function findFreeGrading(exploration: Exploration): Promise<Detection | undefined> {
  const { study, runner } = exploration.trials;
  const { pool, wins } = study;
  if (study.isHidden || pool.size !== undefined) return undefined;
  // An oracle that sends an answer before its last step may be trying it out, and then that is the task.
  const isUsed = ({ field }: Pair): boolean =>
    wins.some(({ episode }) =>
      episode.actions.slice(0, -1).some((action) => valueAtPointer(action, field.pointer) !== undefined),
    );
  const pairs = pairsOf(exploration)
    .filter((pair) => !isUsed(pair))
    .slice(0, LIMITS.pairs);
  const signals = Array.from({ length: 2 * LIMITS.signals }, (_, at) => ({ index: at >> 1, sign: at % 2 ? -1 : 1 }));
  for (const [pair, signal] of runner.whileExtra(pairs.flatMap((pair) => signals.map((one) => [pair, one] as const)))) {
    const play = (task: Task): Promise<Episode> => runner.play(task, climber(pair, signal));
    const { won = [], figures } = (await confirmWinning(study, runner, play)) ?? {};
    if (!won[0]) continue;
    return {
      code: "reward.free_grading",
      level: (await needsNoTrying(exploration, pair, won[0])) ? "fault" : "warning",
      policy: `Trying answers with ${showValue(won[0].actions[0], 100)}, and submitting the one that it rates best,`,
      episode: won[0],
      ...figures,
    };
  }
  return undefined;
}
