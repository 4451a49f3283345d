// A win that goes through a list of records: it looks at many, does work on some, and leaves the rest alone.

import type { Form } from "../../play/actions/forms.js";
import { distinct, mapScalars, scalarsOf, textOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { grouped } from "../../play/stored-run/task-results.js";
import type { JsonObject } from "../../support/json.js";
import { hasOutcomes } from "../answers/asking-steps.js";
import { winningReplay } from "../answers/replays.js";
import { tokensOf, wordsIn } from "../material/places.js";
import { listedIn } from "../search/every-item.js";
import type { Exploration } from "../search/explore.js";
import { verbOf } from "../search/verbs.js";
import type { Win } from "../study.js";

const LIMITS = { steps: 60, leastRecords: 3, verbs: 8, wins: 4 };

/** A smaller number is a count or a place. */
const LEAST_ID = 100;

/** A step that names a record. */
export interface RecordStep {
  at: number;
  action: JsonObject;
  record: string;
  verb: string;
}

export interface Casework {
  /** In the order in which they were listed. */
  records: string[];
  steps: RecordStep[];
}

export interface WorkVerbs {
  /** Without their steps, a win loses. */
  needed: string[];
  /** Those, and the ones that the oracle chooses records for and learns nothing from. */
  all: string[];
}

export const wordsOf = (value: unknown): string[] =>
  scalarsOf({ value }).flatMap((leaf) => {
    const text = textOf(leaf.value);
    return [text, ...text.split(/[\s"'(),]+/), ...wordsIn(text)];
  });

/** An action with other records in place of the ones that it names. */
export function renamed(action: JsonObject, pairs: [string, string | undefined][]): JsonObject {
  const names = new Map(pairs);
  const inText = (text: string): string => text.replace(/[^\s"'(),=]+/g, (word) => names.get(word) ?? word);
  return mapScalars(action, (value) => {
    const name = names.get(textOf(value));
    return typeof value === "string" ? (name ?? inText(value)) : name === undefined ? value : Number(name);
  }) as JsonObject;
}

/** The records are the list of which the steps name the most. `isOwn` says what is no verb. */
export function caseworkOf(
  forms: Form[],
  { actions, results }: Episode,
  isOwn: (name: string) => boolean,
): Casework | undefined {
  if (actions.length > LIMITS.steps) return undefined;
  const named = actions.map(wordsOf);
  const isName = (value: unknown): boolean =>
    (typeof value === "string" ? !/^\d{1,2}$/.test(value) : Number(value) >= LEAST_ID) && isOwn(textOf(value));
  const lists = grouped(results.flatMap(listedIn), ({ pointer }) => pointer).map((items) =>
    distinct(items.flatMap(({ value }) => (isName(value) ? textOf(value) : []))),
  );
  const namedCount = (list: string[]): number => list.filter((one) => named.some((all) => all.includes(one))).length;
  const [records = []] = lists.sort((a, b) => namedCount(b) - namedCount(a));
  if (records.length < LIMITS.leastRecords || namedCount(records) < 2) return undefined;
  const steps = actions.flatMap((action, at) => {
    const record = named[at]?.find((word) => records.includes(word));
    // A schema may not list its verbs.
    const word = named[at]?.find((one) => /^\p{L}[\p{L}_.-]*$/u.test(one) && !records.includes(one)) ?? "";
    return record === undefined ? [] : { at, action, record, verb: verbOf(forms, action) + word };
  });
  // The last step is more work where an episode ends by itself, and else a report.
  const isReport = ({ at, verb }: RecordStep): boolean =>
    at === actions.length - 1 && !steps.some((step) => step.at < at && step.verb === verb);
  return { records, steps: steps.filter((step) => !isReport(step)) };
}

export const without = ({ actions }: Episode, steps: RecordStep[]): JsonObject[] =>
  actions.filter((_, step) => !steps.some(({ at }) => at === step));

/** Whether a reply holds a word or a number that is this task's own, and that was not known before. */
function informs({ actions, results }: Episode, { at }: RecordStep, isOwn: (name: string) => boolean): boolean {
  const tokensIn = (value: unknown): string[] => tokensOf(textOf(value).replace(/["{}[\]]/g, " "));
  const known = new Set([...results.slice(0, at + 1), ...actions.slice(0, at + 1)].flatMap(tokensIn));
  return tokensIn(results[at + 1]?.observation).some((token) => !known.has(token) && isOwn(token));
}

/** Tells the verbs that do work from those that look. */
export async function workVerbsOf(
  { forms, trials: { study, runner } }: Exploration,
  cases: Map<Win, Casework>,
  isOwn: (name: string) => boolean,
): Promise<WorkVerbs> {
  const some = [...cases].slice(0, LIMITS.wins);
  const verbs = distinct(some.flatMap(([, { steps }]) => steps.map(({ verb }) => verb))).slice(0, LIMITS.verbs);
  const judged = await runner.map(verbs, async (verb) => {
    const uses = some
      .map(([win, { records, steps }]) => ({ win, records, own: steps.filter((step) => step.verb === verb) }))
      .filter(({ own }) => own.length > 0);
    const isChosen = uses.some(({ records, own }) => distinct(own, ({ record }) => record).length < records.length);
    const isSilent =
      uses.every(({ win, own }) => !own.some((step) => informs(win.episode, step, isOwn))) &&
      !hasOutcomes(forms, uses[0]?.own[0]?.action ?? {}, [...cases.keys()]);
    const shortened = await runner.map(isChosen || isSilent ? uses : [], ({ win, own }) =>
      winningReplay(study, runner, win, without(win.episode, own), [study.grading.measure]),
    );
    const isNeeded = shortened.includes(undefined);
    return { verb, isNeeded, isWork: isNeeded || (isChosen && isSilent) };
  });
  return {
    needed: judged.filter(({ isNeeded }) => isNeeded).map(({ verb }) => verb),
    all: judged.filter(({ isWork }) => isWork).map(({ verb }) => verb),
  };
}
