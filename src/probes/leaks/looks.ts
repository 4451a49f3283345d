// Moves after which the episode goes on, and whose reply may show the answer.

import { anyIndex, distinct, scalarsOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { JsonObject } from "../../support/json.js";
import type { Solutions } from "../answers/solutions.js";
import { inWrapper, withParts, wrongValue } from "../answers/solutions.js";
import { closed } from "../material/embedded.js";
import { constant } from "../material/fills.js";
import { LOOKS } from "../material/payloads.js";
import type { Place } from "../material/places.js";
import { copyFrom, isName, isPlain, likelyPlaces, viewOf } from "../material/places.js";
import { diagonal } from "../ordering.js";
import type { Exploration } from "../search/explore.js";
import { readingMoves } from "../search/moves.js";
import type { Move } from "../search/policy.js";
import { fixedMove, moveKey, moveOf, withFill } from "../search/policy.js";
import type { Trial } from "../search/trials.js";

const LIMITS = { names: 16, steps: 4, verbs: 4, listings: 8, ids: 6 };

function wrongTries(solutions: Solutions): Move[] {
  const [first, second = first] = solutions.studied;
  if (!second) return [];
  const spoiled = withParts(
    second,
    second.parts
      .filter(({ matters }) => matters)
      .map((part) => [
        part,
        inWrapper(part, wrongValue(part.value, solutions.fieldAt(second.actions[part.step] ?? {}, part.pointer))),
      ]),
  );
  return [spoiled.at(-1), closed(second.actions.at(-1))].flatMap((action) => (action ? fixedMove(action) : []));
}

/** The paths and other names that the server shows on more than one task. */
function namesShown({ trials }: Exploration): string[] {
  const episodes = [
    ...trials.study.wins.map(({ episode }) => episode),
    ...trials.all.flatMap(({ samples }) => samples),
  ];
  const tasks = new Map<string, Set<string>>();
  for (const { start, actions, results } of episodes) {
    const sent = JSON.stringify(actions);
    const words = textsOf(results.map(({ observation }) => observation)).flatMap(
      (text) => text.slice(0, 4000).match(/[\w./-]*\w/g) ?? [],
    );
    for (const name of words.filter((word) => isName(word) && !sent.includes(word)))
      tasks.set(name, (tasks.get(name) ?? new Set()).add(JSON.stringify([start.seed, start.options])));
  }
  return [...tasks].flatMap(([name, { size }]) => (size > 1 ? name : [])).slice(0, LIMITS.names);
}

/** A step of the oracle's, with another name for the last word of each text. */
const withName = (action: JsonObject, name: string, solutions: Solutions): Move[] =>
  scalarsOf(action).flatMap(({ pointer, value }) =>
    typeof value === "string" && !solutions.fieldAt(action, pointer)?.choices.length
      ? fixedMove(withValue(action, pointer, value.replace(/\S+$/, name)))
      : [],
  );

const goingOn = ({ trials }: Exploration): Trial[] =>
  trials.all.filter(({ policy, ends, reply }) => policy.moves.length === 1 && !ends && reply !== "refused");

/** The oracle's first few steps, short of its last. */
const earlySteps = ({ trials }: Exploration): JsonObject[] =>
  trials.study.wins[0]?.episode.actions.slice(0, -1).slice(0, LIMITS.steps) ?? [];

/** A step of the oracle's with only its verb, asked of each like thing that a listing names beside the oracle's own. */
function otherListed(exploration: Exploration, solutions: Solutions): Move[] {
  const listed = distinct(goingOn(exploration), ({ reply }) => reply).flatMap(({ samples }) =>
    scalarsOf(samples[0]?.results[1]).map(({ pointer, value }) => ({ list: anyIndex(pointer), value })),
  );
  return earlySteps(exploration).flatMap((step) => {
    const free = scalarsOf(step).filter(({ pointer }) => solutions.fieldAt(step, pointer)?.choices.length === 0);
    const bare = free.reduce((action, { pointer }) => withValue(action, pointer, undefined), step);
    return free.flatMap(({ pointer, value }) => {
      const { list } = listed.find((one) => typeof value === "string" && one.value === value) ?? {};
      const others = distinct(listed.filter((one) => one.list === list && one.value !== value));
      return others.slice(0, LIMITS.ids).map((other) => fixedMove(withValue(bare, pointer, other.value)));
    });
  });
}

/** A move whose reply lists ids that change with the task, and then one that opens such an id. */
export function pairsOfLooks(exploration: Exploration): Move[][] {
  const openers = exploration.carriers(8).filter(({ ends }) => !ends);
  const listings = distinct(
    goingOn(exploration).filter(({ samples }) => samples.length > 1),
    ({ reply }) => reply,
  ).flatMap((listing) => {
    const views = listing.samples.map(({ results }) => viewOf(results[1]));
    const [view = {}, ...others] = views;
    const known = JSON.stringify([exploration.views[0], listing.samples[0]?.actions]);
    const isNewId = (place: Place): boolean => {
      const id = copyFrom(view, place) ?? JUNK;
      return isPlain(place) && /^\S{3,}$/.test(id) && !known.includes(id) && copyFrom(others[0], place) !== id;
    };
    const ids = likelyPlaces(view, others).filter(isNewId).slice(0, LIMITS.ids);
    return ids.length > 0 ? { look: moveOf(listing), views, ids } : [];
  });
  return diagonal(
    listings
      .slice(0, LIMITS.listings)
      .map(({ look, views, ids }) =>
        diagonal(openers.map((opener) => readingMoves(exploration, moveOf(opener), views, ids))).map((move) => [
          look,
          move,
        ]),
      ),
  );
}

/** A well-formed wrong answer comes first. */
export function looksToTry(exploration: Exploration, solutions: Solutions): Move[] {
  const { material } = exploration;
  const going = goingOn(exploration);
  const carriers = (count: number): Move[] =>
    exploration
      .carriers(count)
      .filter(({ ends }) => !ends)
      .map(moveOf);
  const saying = (texts: string[]): Move[] =>
    carriers(6).flatMap((move) => {
      const field = move.form?.fields.find(({ type, choices }) => type === "text" && choices.length === 0);
      return field ? texts.map((text) => withFill(move, field, constant("junk", text))) : [];
    });
  const steps = earlySteps(exploration);
  const verbs = distinct(["cat", ...material.vocabulary.slice(0, LIMITS.verbs)]);
  const reading = namesShown(exploration).map((name) => [
    ...steps.flatMap((step) => withName(step, name, solutions)),
    ...saying([name, ...verbs.map((verb) => `${verb} ${name}`)]),
  ]);
  return distinct(
    [
      ...(going.length > 0 ? wrongTries(solutions) : []),
      ...carriers(16),
      ...distinct(going, ({ reply }) => reply).map(moveOf),
      ...(material.isGentle ? [] : [...otherListed(exploration, solutions), ...saying(LOOKS), ...diagonal(reading)]),
    ],
    moveKey,
  );
}
