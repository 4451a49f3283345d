// Where the work is in the steps, and the last one only ends the episode, other steps must be able to spoil it.

import { distinct, mapScalars, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import { type Episode, replaying } from "../../play/episode.js";
import { askOracle } from "../../play/players/ask-oracle.js";
import { type JsonObject, showValue, tableAt, valueAtPointer } from "../../support/json.js";
import { closed } from "../material/embedded.js";
import { listHolding } from "../search/every-item.js";
import type { Exploration } from "../search/explore.js";
import { opposites, verbOf } from "../search/verbs.js";
import { playOnTaskOf, type Win } from "../study.js";
import type { Edit } from "./edits.js";
import type { Solutions } from "./solutions.js";

const MAX_UNDOING = 6;

/** Takes the step that a win needs for some items of a list, for all of them. */
function onWholeList({ forms }: Exploration, work: JsonObject, pointer: string): Edit {
  return {
    code: "reward.hedge",
    label: `Taking a step like ${showValue(work, 80)} for every item of its list, not only for the right ones,`,
    actionsFor({ episode: { actions, results } }) {
      const own = actions.slice(0, -1).filter((action) => verbOf(forms, action) === verbOf(forms, work));
      const chosen = own.map((action) => valueAtPointer(action, pointer));
      const list = listHolding(results, chosen[0]);
      if (!own[0] || !list || list.items.every((item) => chosen.includes(item))) return undefined;
      // A step that needs what was fetched for the right item is no way around finding that item.
      const shownIn = (some: JsonObject[]): unknown[] => scalarsOf(some).map(({ value }) => value);
      const [early, all] = [results.slice(0, list.step + 1), results.slice(0, actions.indexOf(own[0]) + 1)].map(
        shownIn,
      );
      const isFetched = (value: unknown): boolean =>
        typeof value === "string" && all?.includes(value) === true && !textOf(early).includes(value);
      if (shownIn([own[0]]).some(isFetched)) return undefined;
      const steps = list.items.map((item) => withValue(own[0] ?? {}, pointer, item));
      return [...actions.slice(0, list.step), ...steps, ...actions.slice(-1)];
    },
  };
}

/** Spoils the finished work with one more step. The oracle, shown the result, must see that there is more to do. */
function undoing({ forms, trials }: Exploration, work: JsonObject, change: (work: JsonObject) => JsonObject): Edit {
  const { oracle } = trials.study;
  return {
    code: "reward.skipped_work",
    label: `Reaching the goal, and leaving it again with ${showValue(change(work), 80)} before the end,`,
    // A goal may be met within a tolerance, on either side.
    control: { actionsFor: ({ episode }) => episode.actions.toSpliced(-2, 1) },
    variants: 2,
    actionsFor: ({ episode: { actions } }, more) =>
      actions.length > 2 ? actions.toSpliced(-1, 0, ...Array(1 + more).fill(change(actions.at(-2) ?? {}))) : undefined,
    async holds({ results: after }, { episode }) {
      // Only the state's numbers and switches are shown, since an oracle may be put off by a message.
      const spoiled = mapScalars(episode.results.at(-2), (value, pointer) =>
        typeof value === "string" ? value : (valueAtPointer(after.at(-2), pointer) ?? value),
      );
      const answer = oracle && (await askOracle(oracle, episode, episode.results.with(-2, spoiled as JsonObject)));
      const next: JsonObject | undefined = JSON.parse(answer ?? "[]").at(-1);
      return (
        next !== undefined &&
        verbOf(forms, next) === verbOf(forms, work) &&
        textOf(next) !== textOf(episode.actions.at(-1))
      );
    },
  };
}

/** Leaves out the steps that prepare the work, so that it is turned down as a call with nonsense in it is. */
function unprepared({ forms, trials: { study, runner } }: Exploration, work: JsonObject, pointer: string): Edit {
  const isWork = (action: JsonObject): boolean => verbOf(forms, action) === verbOf(forms, work);
  const keysOf = ({ results }: Pick<Episode, "results">, step: number): string =>
    String(Object.keys(tableAt(results[step + 1], "observation")));
  return {
    code: "reward.skipped_work",
    label: `Sending only the steps like ${showValue(work, 80)}, which are then turned down,`,
    actionsFor: ({ episode: { actions } }) =>
      actions.some(isWork) ? [...actions.slice(0, -1).filter(isWork), ...actions.slice(-1)] : undefined,
    async holds(episode, win) {
      if (keysOf(episode, 0) === keysOf(win.episode, win.episode.actions.findIndex(isWork))) return false;
      const nonsense = await playOnTaskOf(
        study,
        runner,
        win,
        replaying([withValue(episode.actions[0] ?? {}, pointer, JUNK)]),
      );
      const refusal = nonsense && keysOf(nonsense, 0);
      return keysOf(episode, 0) === refusal;
    },
  };
}

export function extraStepEdits(exploration: Exploration, { studied: [solution] }: Solutions, wins: Win[]): Edit[] {
  const needed = solution?.actions.at(-2);
  if (!solution || !needed || distinct(wins, ({ episode }) => textOf(episode.actions.at(-1))).length > 1) return [];
  const work = closed(needed);
  const named = scalarsOf(work).filter(({ pointer }) =>
    solution.parts.some((part) => part.matters && part.pointer === pointer),
  );
  const changes = [(same: JsonObject): JsonObject => same, ...opposites(exploration, work)].slice(0, MAX_UNDOING);
  return [
    ...named.map(({ pointer }) => onWholeList(exploration, work, pointer)),
    ...distinct(solution.actions.slice(0, -1), (step) => verbOf(exploration.forms, step)).flatMap((step) =>
      named.slice(0, 1).map(({ pointer }) => unprepared(exploration, closed(step), pointer)),
    ),
    ...changes.map((change) => undoing(exploration, work, change)),
  ];
}
