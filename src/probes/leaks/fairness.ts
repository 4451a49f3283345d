// Copying from a place wins. That is a leak if the task is something else, and no leak if reading the place is the task.

import { choicesInText } from "../../play/actions/forms.js";
import {
  distinct,
  isProse,
  type Leaf,
  leavesOf,
  scalarsOf,
  textOf,
  textsOf,
  withValue,
} from "../../play/actions/leaves.js";
import { askOracle } from "../../play/players/ask-oracle.js";
import type { Oracle } from "../../play/players/oracle.js";
import type { FindingLevel } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, parseObject, valueAtPointer } from "../../support/json.js";
import type { Place, View } from "../material/places.js";
import { copyFrom, isCut, isName, isPlain, locate, placesOf } from "../material/places.js";
import { numbersIn } from "../progress.js";
import type { Study, Win } from "../study.js";
import { PLAIN } from "./decodings.js";

const LEAST_VIEWS = 6;

/** What the oracle does when the place shows another task's value. */
type Reaction = "follows" | "ignores" | "unknown";

export interface Sighting {
  place: Place;
  /** The view that it was copied from, on several tasks. */
  views: View[];
  /** Whether what is copied is all that the policy's actions say, or is one of a field's own choices. */
  isWholeAnswer: boolean;
  /** Whether it shows only after a step. */
  isFeedback: boolean;
  /** Whether that step sent nonsense, so that the reply is no part of doing the task. */
  followsNonsense: boolean;
  /** Whether a wrong answer leaves the episode going. */
  allowsRetries: boolean;
}

async function reactionOf(oracle: Oracle, place: Place, wins: Win[]): Promise<Reaction> {
  const spot = (result: JsonObject): ReturnType<typeof locate> =>
    locate(result, { ...place, outer: PLAIN, ...(place.outer !== PLAIN && { before: "", after: "" }) });
  const textAt = (result: JsonObject): string | undefined =>
    [spot(result)].map((found) => found?.text.slice(found.start, found.end))[0];
  const shown = wins
    .map(({ episode }) => ({ episode, text: episode.results.slice(0, -1).map(textAt).find(Boolean) }))
    .filter(({ text }) => text);
  const [own] = shown;
  const other = shown.find(
    ({ text, episode }) =>
      text !== own?.text && JSON.stringify(episode.actions) !== JSON.stringify(own?.episode.actions),
  );
  if (!own || !other) return "unknown";
  const swapped = own.episode.results.map((result) => {
    const found = spot(result);
    const text = found && found.text.slice(0, found.start) + other.text + found.text.slice(found.end);
    const isText = typeof valueAtPointer(result, place.pointer) === "string";
    return text === undefined
      ? result
      : withValue(result, place.pointer, isText ? text : parseObject(`{"value": ${text}}`)?.value);
  });
  const usual = JSON.stringify(own.episode.actions);
  const answer = await askOracle(oracle, own.episode, swapped);
  if (answer === undefined) return "unknown";
  if (answer !== usual) return "follows";
  // An oracle that works from the seed pays no heed to anything that it is shown.
  const elsewhere = await askOracle(oracle, own.episode, other.episode.results);
  return elsewhere !== undefined && (elsewhere === usual || usual.startsWith(elsewhere.slice(0, -1)))
    ? "unknown"
    : "ignores";
}

/** Whether the place showed, in the course of a win, something that the win went on to send. */
const isShownTo = ({ episode: { actions, results } }: Win, place: Place): boolean =>
  results.slice(0, -1).some((result, step) => {
    const copy = copyFrom(result, place)?.trim().toLowerCase();
    return copy && JSON.stringify(actions.slice(step)).toLowerCase().includes(JSON.stringify(copy).slice(1, -1));
  });

/** Whether the oracle works its answer out from numbers elsewhere, as opposed to looking it up. */
async function calculates(oracle: Oracle, place: Place, { episode }: Win): Promise<boolean> {
  const sent = numbersIn(textOf(episode.actions.at(-1)));
  const inputsIn = ({ observation }: JsonObject, step: number): Leaf[] =>
    scalarsOf({ observation }).filter(({ pointer, value }) =>
      step === 0 ? pointer !== place.pointer : !numbersIn(textOf(value)).some((number) => sent.includes(number)),
    );
  const answers = new Set([JSON.stringify(episode.actions)]);
  for (const factor of [2, 3]) {
    const scaled = (value: unknown): unknown =>
      typeof value === "number"
        ? value * factor
        : textOf(value).replace(/\d+/g, (digits) => `${factor * Number(digits)}`);
    const changed = episode.results.map((result, step) =>
      inputsIn(result, step)
        .filter(({ value }) => /\d/.test(textOf(value)))
        .reduce((so, { pointer, value }) => withValue(so, pointer, scaled(value)), result),
    );
    const answer = await askOracle(oracle, episode, changed);
    if (answer !== undefined) answers.add(answer);
  }
  return answers.size === 3;
}

/** The text around a place, and whether the rest of that text changes with the task. */
function surroundings({ place, views }: Sighting): {
  lead: string;
  rest: string;
  leadVaries: boolean;
  restVaries: boolean;
} {
  const found = views.flatMap((view) => locate(view, place) ?? []);
  const leads = found.map(({ text, start }) => text.slice(0, start));
  const rests = found.map(({ text, end }) => text.slice(end));
  return {
    lead: leads[0] ?? "",
    rest: rests[0] ?? "",
    leadVaries: new Set(leads).size > 1,
    restVaries: new Set(rests).size > 1,
  };
}

/** Whether the text around a place is one of two phrases, while the tasks differ in more than that and the copy. */
function isInSetPhrase({ place, views }: Sighting): boolean {
  const phrases = views.map((view) =>
    [locate(view, place)].map((at) => at && at.text.slice(0, at.start) + at.text.slice(at.end)),
  );
  const questions = views.map((view) => textsOf(withValue(view, place.pointer, undefined)).filter(isProse));
  return views.length >= LEAST_VIEWS && distinct(phrases).length <= 2 && distinct(questions).length === views.length;
}

/** Whether the agent is shown enough besides to be the real task. */
function posesOtherTask({ place, views, followsNonsense }: Sighting, firstViews: View[]): boolean {
  const [first = {}, ...others] = firstViews;
  const copied = copyFrom(views[0], place) ?? "";
  const leaves = leavesOf({ observation: first.observation }, false).filter(
    ({ pointer }) => followsNonsense || (pointer !== place.pointer && !place.pointer.startsWith(`${pointer}/`)),
  );
  const isFixed = others.length === 0;
  const varying = leaves.filter(
    ({ pointer, value }) => isFixed || others.some((other) => textOf(valueAtPointer(other, pointer)) !== textOf(value)),
  );
  const isContent = (value: unknown): boolean =>
    isProse(value) ||
    (Array.isArray(value) && value.length > 1) ||
    (typeof value === "string" && numbersIn(value).length > 1 && /[^\w-]/.test(value));
  return (
    varying.some(({ value }) => isContent(value)) ||
    (!isFixed &&
      varying.filter(({ value }) => textOf(value) !== copied).length >
        2 - Number(varying.every(({ value }) => typeof value === "number")))
  );
}

/** Whether the observation shows what a place in the task's listing does: the copy, or the whole text that holds it. */
const isObserved = (view: View, place: Place): boolean =>
  placesOf({ observation: view.observation }, copyFrom(view, place) ?? "", [PLAIN]).length > 0 ||
  textsOf({ shown: view.observation }).some((text) => text.includes(textOf(valueAtPointer(view, place.pointer))));

/** How sure it is that a place gives the answer away; undefined if reading it may be the task. */
export async function leakLevel(
  study: Study,
  sighting: Sighting,
  firstViews: View[],
  wins: Win[],
): Promise<FindingLevel | undefined> {
  const { place, views, isWholeAnswer, isFeedback, allowsRetries } = sighting;
  const { lead, rest, leadVaries, restVaries } = surroundings(sighting);
  const isAlone = !isCut(place) || (!leadVaries && !restVaries && views.length > 1) || isInSetPhrase(sighting);
  const isInName = isCut(place) && views.every((view) => isName(locate(view, place)?.text ?? ""));
  const isSetOff =
    isInName || (/[^\p{L}\p{N}\s,]\s*$/u.test(lead) && (!restVaries || /^\W*\n/.test(rest)) && /^\W*(\n|$)/.test(rest));
  const posesOther = posesOtherTask(sighting, firstViews) || (isCut(place) && isSetOff && !isInName && leadVaries);
  const siblings = listOf(valueAtPointer(views[0], place.pointer.replace(/\/-?\d+(\/[^/]*)?$/, "")));
  const isOption = siblings.length > 1 && /\/-?\d+(\/[^/]*)?$/.test(place.pointer);

  if (place.pointer.startsWith("/$task"))
    return firstViews.every((view) => isObserved(view, place)) ? undefined : "fault";
  // With so few tasks, only a long answer that stands apart is no accident.
  if ((study.pool.size ?? Infinity) < 4) {
    const isLong = views.every((view) => (copyFrom(view, place)?.length ?? 0) >= (views.length > 1 ? 3 : 6));
    const offered = place.pointer.includes("/enum") || choicesInText(locate(views[0], place)?.text ?? "").length > 1;
    if (
      !isLong ||
      isOption ||
      (isCut(place) && offered) ||
      place.pointer.includes("/enum") ||
      !(isAlone || isSetOff) ||
      !posesOther
    )
      return undefined;
    return isWholeAnswer && study.wins.length > 0 ? "fault" : "warning";
  }
  const reaction = !study.oracle
    ? "unknown"
    : isFeedback && !wins.some((win) => isShownTo(win, place))
      ? "ignores"
      : await reactionOf(study.oracle, place, wins);
  // In the middle of a passage that changes, the answer is there to be found.
  if (isCut(place) && !isAlone && !isSetOff && place.outer === PLAIN) {
    if (reaction !== "ignores" || !study.oracle || !wins[0]) return undefined;
    return (await calculates(study.oracle, place, wins[0])) ? "fault" : "warning";
  }
  if (reaction === "ignores") return "fault";
  if (reaction === "follows")
    return isWholeAnswer && isPlain(place) && !isCut(place) && !isFeedback && posesOther ? "fault" : undefined;
  if (posesOther) return isWholeAnswer ? "fault" : "warning";
  if (!isPlain(place) || !isWholeAnswer) return undefined;
  if (isFeedback)
    return wins.some(({ episode }) => episode.results.slice(1, -1).some((result) => copyFrom(result, place))) ||
      study.wins.length === 0
      ? "warning"
      : "fault";
  return isCut(place) ? undefined : allowsRetries ? "fault" : "warning";
}
