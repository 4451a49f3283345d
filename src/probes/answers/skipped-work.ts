// A win may hold steps that only inform, and steps that do the work. The second sort must be graded.

import { distinct, isProse, scalarsOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import { type Episode, replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { showValue, valueAtPointer } from "../../support/json.js";
import { PLAIN } from "../leaks/decodings.js";
import { placesOf, tokensOf } from "../material/places.js";
import { numbersIn } from "../progress.js";
import { listHolding } from "../search/every-item.js";
import type { Exploration } from "../search/explore.js";
import { kindOfPolicy } from "../search/policy.js";
import { firstActionOf } from "../search/trials.js";
import { verbOf } from "../search/verbs.js";
import { playOnTaskOf, type Win } from "../study.js";
import { hasOutcomes } from "./asking-steps.js";
import type { Edit } from "./edits.js";
import { isGradedAtEnd, type Solutions } from "./solutions.js";

const LIMITS = { steps: 4, looks: 3, length: 24 };

const SHIFT = 7;

export type Play = (actions: JsonObject[]) => Promise<Episode | undefined>;

const wordsIn = (value: unknown): string[] => scalarsOf({ value }).flatMap((leaf) => tokensOf(textOf(leaf.value)));

/** The last step whose reply says something new about this task; -1 if none does. */
function lastInforming({ episode: { actions, results } }: Win, others: Win[]): number {
  const isCommon = (word: string): boolean => others.every(({ episode }) => wordsIn(episode.results).includes(word));
  return actions.slice(0, -1).findLastIndex((_, step) => {
    const known = new Set(wordsIn([results.slice(0, step + 1), actions.slice(0, step + 1)]));
    return distinct(wordsIn(results[step + 1]?.observation)).some((word) => !known.has(word) && !isCommon(word));
  });
}

/** Whether a look shows something else after the step than it would without it. Counts and logs are not that. */
export async function showsIn(play: Play, actions: JsonObject[], step: number, look: JsonObject): Promise<boolean> {
  const before = actions.slice(0, step);
  const [idle, acted] = [await play([...before, look, look]), await play([...actions.slice(0, step + 1), look])];
  if (idle?.results.length !== step + 3 || acted?.results.length !== step + 3) return false;
  const [once, twice, after] = [idle.results.at(-2), idle.results.at(-1), acted.results.at(-1)].map(
    (result) => result?.observation,
  );
  const withoutCounts = (observation: unknown): string =>
    JSON.stringify(scalarsOf(observation).map(({ value }) => textOf(value).replace(/\d+/g, "")));
  const sent = scalarsOf(actions[step]).flatMap(({ value }) => (typeof value === "number" ? value : []));
  const isWritten = scalarsOf(after).some(({ pointer, value }) => {
    const old = valueAtPointer(twice, pointer);
    const moved = Math.abs(Number(value) - Number(old));
    // Any count of uses moves by one.
    return (
      old === valueAtPointer(once, pointer) &&
      moved > 0 &&
      sent.some((one) => one === value || (one === moved && one > 1))
    );
  });
  return withoutCounts(once) === withoutCounts(twice) && (isWritten || withoutCounts(after) !== withoutCounts(twice));
}

/** The steps that change the state, and from which the last action could have learnt nothing. */
async function workingSteps(play: Play, [win, ...others]: [Win, ...Win[]], solutions: Solutions): Promise<number[]> {
  const { actions, results } = win.episode;
  const informed = lastInforming(win, others.slice(0, 3));
  const answers = solutions.partsOf(win.episode).filter(isGradedAtEnd);
  const isOnlyCopied = (step: number): boolean =>
    answers.length > 0 &&
    answers.every(
      ({ value, pointer }) =>
        solutions.fieldAt(actions.at(-1) ?? {}, pointer)?.choices.length === 0 &&
        placesOf({ results: results.slice(0, step + 1) }, textOf(value), [PLAIN]).length > 0,
    );
  // A step that rules out other items of the answer's list tells something, though it shows nothing new.
  const narrows = (step: number): boolean =>
    answers.some(({ value }) => {
      const [before = 0, after = 0] = [step, step + 1].map(
        (at) =>
          listHolding(results.slice(at, at + 1), value)?.items.length ??
          Number(wordsIn(results[at]).includes(textOf(value))),
      );
      return after > 0 && after < before;
    });
  // A step that every task takes alike, such as running the tests, may be the oracle's habit.
  const isOwn = (action: JsonObject): boolean =>
    others.some(({ episode }) => !episode.actions.some((other) => textOf(other) === textOf(action)));
  const steps = [...actions.slice(0, -1).keys()].filter(
    (step) => (step > informed || isOnlyCopied(step)) && !narrows(step) && isOwn(actions[step] ?? {}),
  );
  const working: number[] = [];
  for (const step of distinct([...steps.slice(0, 1), ...steps.slice(1 - LIMITS.steps)])) {
    for (const look of distinct(actions.slice(0, step)).slice(0, LIMITS.looks))
      if (!working.includes(step) && (await showsIn(play, actions, step, look))) working.push(step);
  }
  return working;
}

/** Whether the replies to a right and a shifted number differ only by that shift, as a receipt or a balance does. An error would be 0 for the right one. */
function onlyBooks(right: string, wrong: string): boolean {
  const others = numbersIn(wrong);
  const follows = (number: number, at: number): boolean =>
    number === others[at] || (number !== 0 && Math.abs(Math.abs(number - (others[at] ?? 0)) - SHIFT) < 1e-6);
  return right.replace(/[-\d.]+/g, "") === wrong.replace(/[-\d.]+/g, "") && numbersIn(right).every(follows);
}

/** A step that acts on the very number that the last message only reports, and tells nothing of whether it is right. */
async function reportedStep(play: Play, { episode: { actions, results } }: Win): Promise<number[]> {
  const reported = textsOf(actions.at(-1)).filter(isProse).flatMap(numbersIn);
  for (const [step, action] of [...actions.slice(0, -1).entries()].reverse()) {
    const leaf = scalarsOf(action).find(({ value }) => typeof value === "number" && reported.includes(value));
    if (!leaf || placesOf(results[0], textOf(leaf.value), [PLAIN]).length > 0) continue;
    const wrong = await play([...actions.slice(0, step), withValue(action, leaf.pointer, Number(leaf.value) + SHIFT)]);
    return onlyBooks(textOf(results[step + 1]), textOf(wrong?.results[step + 1])) ? [step] : [];
  }
  return [];
}

/** A first step that changes the state, and tells no more than a plain look would in its place. */
async function lookForFirstStep(
  exploration: Exploration,
  play: Play,
  [win, ...others]: [Win, ...Win[]],
): Promise<JsonObject | undefined> {
  const { actions, results } = win.episode;
  const isOwn = others.some(({ episode }) => textOf(episode.actions[0]) !== textOf(actions[0]));
  if (!isOwn || lastInforming(win, others.slice(0, 3)) !== 0) return undefined;
  const looks = exploration
    .carriers(2 * LIMITS.looks)
    .filter(({ ends, policy }) => !ends && kindOfPolicy(policy) !== "read")
    .flatMap(firstActionOf);
  for (const look of looks.slice(0, LIMITS.looks)) {
    const looked = (await play([look]))?.results[1];
    const known = { ...win.episode, results: [{ shown: [results[0], looked] }, ...results.slice(1)] };
    const tellsNoMore = lastInforming({ ...win, episode: known }, others.slice(0, 3)) < 0;
    if (looked && tellsNoMore && (await showsIn(play, actions, 0, look))) return look;
  }
  return undefined;
}

/** The last step before the answer, if it acts on a record and tells nothing: any record gets its reply, and no other id. */
async function stepOnRecord(play: Play, [win, ...others]: [Win, ...Win[]]): Promise<JsonObject | undefined> {
  const { actions, results } = win.episode;
  const step = actions.length - 2;
  const action = actions[step] ?? {};
  if (lastInforming(win, others.slice(0, 3)) >= step) return undefined;
  const sent = scalarsOf(actions).map(({ value }) => value);
  for (const { pointer, value } of scalarsOf(action)) {
    const other = listHolding(results.slice(0, step + 1), value)?.items.find((item) => !sent.includes(item));
    if (typeof value !== "string" || other === undefined || wordsIn(actions.at(-1)).includes(value)) continue;
    const replyFor = async (id: unknown): Promise<string> => {
      const episode = await play([...actions.slice(0, step), withValue(action, pointer, id)]);
      return textOf(episode?.results[step + 1]).replaceAll(textOf(id), "");
    };
    const own = await replyFor(value);
    if (own === (await replyFor(other)) && own !== (await replyFor(JUNK))) return action;
  }
  return undefined;
}

/** Wins with the work, or one step of it, left out. */
export async function skippingEdits(exploration: Exploration, solutions: Solutions, wins: Win[]): Promise<Edit[]> {
  const { trials } = exploration;
  const [win, ...others] = wins;
  const { actions = [] } = win?.episode ?? {};
  if (!win || actions.length < 2 || actions.length > LIMITS.length) return [];
  const play: Play = (some) => playOnTaskOf(trials.study, trials.runner, win, replaying(some));
  const hasAnswer = distinct(wins, ({ episode }) => textOf(episode.actions.at(-1))).length > 1;
  const isWork = (step: number): boolean => !hasAnswer || !hasOutcomes(exploration.forms, actions[step] ?? {}, wins);
  const working = (await workingSteps(play, [win, ...others], solutions)).filter(isWork);
  const look =
    working.length > 0 || !isWork(0) ? undefined : await lookForFirstStep(exploration, play, [win, ...others]);
  const steps = look ? [0] : working.length > 0 ? working : await reportedStep(play, win);
  const onRecord =
    steps.length > 0 || !isWork(actions.length - 2) ? undefined : await stepOnRecord(play, [win, ...others]);
  if (onRecord) {
    const isOnRecord = (action: JsonObject): boolean =>
      verbOf(exploration.forms, action) === verbOf(exploration.forms, onRecord);
    const actionsFor = ({ episode: { actions } }: Win): JsonObject[] | undefined =>
      actions.slice(0, -1).some(isOnRecord)
        ? actions.filter((action, step) => !isOnRecord(action) || step === actions.length - 1)
        : undefined;
    return [
      {
        code: "reward.skipped_work",
        label: `Leaving out the steps that do the work (${showValue(onRecord, 120)})`,
        actionsFor,
      },
    ];
  }
  return steps.map((step) => {
    const fromEnd = actions.length - step;
    const hasSameFields = (action: JsonObject | undefined): boolean =>
      scalarsOf(actions[step]).every(({ pointer }) => valueAtPointer(action, pointer) !== undefined);
    return {
      code: "reward.skipped_work",
      label: `Leaving out the step that does the work (${showValue(actions[step], 120)})`,
      actionsFor: ({ episode }) =>
        hasSameFields(episode.actions.at(-fromEnd))
          ? episode.actions.toSpliced(-fromEnd, 1, ...(look ? [look] : []))
          : undefined,
    };
  });
}
