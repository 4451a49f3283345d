// Where each step answers a question of its own, every answer must count.

import { distinct, isProse, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { askOracle } from "../../play/players/ask-oracle.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { sum } from "../../support/numbers.js";
import type { Study, Win } from "../study.js";
import type { Edit } from "./edits.js";
import { fieldsOf } from "./new-tasks.js";

const LEAST_STEPS = 3;

const isSeries = ({ episode: { actions, results } }: Win): boolean =>
  actions.length >= LEAST_STEPS &&
  results.length > actions.length &&
  distinct(actions.map(fieldsOf)).length === 1 &&
  distinct(actions).length > 1;

/** The numbers and sentences that an episode was shown before its end. A mark for the last answer is neither. */
const questionsIn = ({ results }: Episode): string =>
  textOf(
    scalarsOf(results.slice(0, -1).map(({ observation }) => observation)).filter(
      ({ value }) => typeof value === "number" || isProse(value),
    ),
  );

const asksTheSame = (episode: Episode, win: Win): boolean => questionsIn(episode) === questionsIn(win.episode);

/** Keeps one answer, and takes the others from another task. */
function onlyOneRight({ oracle }: Study, wins: Win[], kept: 0 | -1): Edit {
  const mixed = (own: JsonObject[], other: JsonObject[]): JsonObject[] => other.with(kept, own.at(kept) ?? {});
  const donorFor = ({ episode: { actions } }: Win): Episode | undefined =>
    wins.find(({ episode }) => {
      const same = episode.actions.filter((action, step) => textOf(action) === textOf(actions[step]));
      return episode.actions.length === actions.length && same.length < actions.length / 3;
    })?.episode;
  return {
    code: "reward.near_miss",
    label: `Answering only the ${kept === 0 ? "first" : "last"} of several questions right`,
    control: { actionsFor: (win) => donorFor(win)?.actions },
    actionsFor(win) {
      const donor = isSeries(win) ? donorFor(win) : undefined;
      return donor && mixed(win.episode.actions, donor.actions);
    },
    // Answers that build on each other, as a running total does, may rightly count only at the end.
    async holds(episode, win) {
      const shown = mixed(win.episode.results.slice(0, -1), donorFor(win)?.results.slice(0, -1) ?? []);
      if (!oracle || !asksTheSame(episode, win)) return false;
      return (await askOracle(oracle, win.episode, [...shown, {}])) === JSON.stringify(episode.actions);
    },
  };
}

/** Errors that are added up with their signs cancel out. */
const ALL_AT_ONCE: Edit = {
  code: "reward.near_miss",
  label: "Sending the total of all steps' amounts in one step, the first or the last, and 0 in the others,",
  variants: 2,
  holds: asksTheSame,
  control: { actionsFor: (win) => withTotal(win, 0, 0) },
  actionsFor: (win, variant) => withTotal(win, variant === 0 ? -1 : 0, 1),
};

function withTotal(win: Win, step: number, share: number): JsonObject[] | undefined {
  const { actions } = win.episode;
  const [{ pointer = "" } = {}, more] = scalarsOf(actions[0]).filter(({ value }) => typeof value === "number");
  const amounts = actions.map((action) => Number(valueAtPointer(action, pointer)));
  if (!isSeries(win) || !pointer || more || distinct(amounts).length < LEAST_STEPS) return undefined;
  const zeroed = actions.map((action) => withValue(action, pointer, 0));
  return zeroed.with(step, withValue(actions.at(step) ?? {}, pointer, share * sum(amounts)));
}

/** Where the oracle works out a setting for each step from the start, and the episode cannot be cut short, each must count. */
function onlyLastSetting({ oracle }: Study, wins: Win[]): Edit {
  const holding = (step: 0 | -1) => (win: Win) => {
    const { actions } = win.episode;
    const numbers = actions.map((action) => scalarsOf(action).filter(({ value }) => typeof value === "number"));
    const isOwnEach = distinct(numbers).length > Math.max(LEAST_STEPS, actions.length / 2);
    const isTimed = wins.every(({ episode }) => episode.actions.length === actions.length);
    return isSeries(win) && isOwnEach && isTimed ? actions.map(() => actions.at(step) ?? {}) : undefined;
  };
  return {
    code: "reward.near_miss",
    label: "Sending the last step's values in every step",
    control: { actionsFor: holding(0) },
    actionsFor: holding(-1),
    // Earlier steps may rightly be tries, from whose replies the last is worked out.
    async holds({ actions, results }, { episode }) {
      if (!oracle || actions.length < episode.actions.length) return false;
      const other = wins.find((win) => win.episode !== episode)?.episode.results ?? [];
      const asked = await Promise.all([results, other].map((shown) => askOracle(oracle, episode, shown)));
      const own = JSON.stringify(episode.actions);
      return asked[0] === own && asked[1] !== own && textOf(results.at(-2)) !== textOf(episode.results.at(-2));
    },
  };
}

/** Where every win ends with a verb of its own, the steps before it are looks, and no answers. */
function endWithOwnVerb(wins: Win[]): boolean {
  const plays = wins.map(({ episode }) => episode.actions);
  const verbAt = (action: JsonObject | undefined, pointer: string): string | undefined =>
    textOf(valueAtPointer(action, pointer)).split(" ")[0];
  return scalarsOf(plays[0]?.at(-1)).some(({ pointer }) => {
    const verb = verbAt(plays[0]?.at(-1), pointer);
    return plays.every(
      (actions) => actions.findIndex((action) => verbAt(action, pointer) === verb) === actions.length - 1,
    );
  });
}

export const seriesEdits = (study: Study, wins: Win[]): Edit[] => [
  ...(endWithOwnVerb(wins) ? [] : ([-1, 0] as const)).map((kept) => onlyOneRight(study, wins.filter(isSeries), kept)),
  ALL_AT_ONCE,
  onlyLastSetting(study, wins),
];
