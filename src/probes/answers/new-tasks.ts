// Where no seed brings a task back, a win cannot be played again. The oracle then solves a new task, and its last action
// is changed as it is sent.

import { leavesOf, textOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { closed, opened } from "../material/embedded.js";
import type { Runner } from "../runner.js";
import { playOnTaskOf, type Study, type Win } from "../study.js";

/** A win on one task stands for a win on another only if the oracle earns the same on all. */
export const needsNewTasks = ({ seeds, pool, oracle, wins, grading }: Study): boolean =>
  !seeds.isRepeatable &&
  pool.size === undefined &&
  oracle !== undefined &&
  wins.length > 1 &&
  wins.every(({ episode }) => grading.equals(episode, (wins[0] as Win).episode, [grading.measure]));

export const fieldsOf = (action: JsonObject | undefined): string =>
  leavesOf(opened(action ?? {}), false)
    .map(({ pointer }) => pointer)
    .join();

/** The oracle's wins have one length, or their last action has fields of its own. */
function isLast({ wins }: Study, action: JsonObject, step: number): boolean {
  const plays = wins.map(({ episode }) => episode.actions);
  if (plays.every(({ length }) => length === plays[0]?.length)) return step + 1 === plays[0]?.length;
  const isAlike = (other: JsonObject | undefined): boolean => fieldsOf(other) === fieldsOf(action);
  return (
    plays.some((actions) => isAlike(actions.at(-1))) && !plays.some((actions) => actions.slice(0, -1).some(isAlike))
  );
}

const areSame = (some: JsonObject[], others: JsonObject[]): boolean =>
  textOf(some.map((action) => closed(opened(action)))) === textOf(others.map((action) => closed(opened(action))));

/** Plays a win with a change, on its own task or else on a new one. Undefined if the change does not fit that. */
export async function playChanged(
  study: Study,
  runner: Runner,
  win: Win,
  change: (win: Win) => JsonObject[] | undefined,
  fresh = false,
): Promise<Episode | undefined> {
  const { task } = win;
  if (!study.oracle || !needsNewTasks(study)) {
    const actions = change(win);
    return actions && playOnTaskOf(study, runner, win, replaying(actions), fresh);
  }
  let changed: JsonObject[] | undefined;
  const episode = await study.oracle.withPlayer(task.start, (oracle) =>
    runner.play(
      task,
      async (soFar) => {
        const step = soFar.actions.length;
        if (step === 0) changed = undefined;
        if (changed) return changed[step];
        const action = await oracle(soFar);
        if (!action || !isLast(study, action, step)) return action;
        const right = [...soFar.actions, action];
        const actions = change({ task, episode: { ...soFar, actions: right, results: [...soFar.results] } });
        if (actions && areSame(actions.slice(0, step), soFar.actions) && !areSame(actions, right)) changed = actions;
        return changed?.[step];
      },
      { fresh },
    ),
  );
  return changed && episode;
}
