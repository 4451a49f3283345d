// The oracle's play on each level by itself. Levels that are written by hand seldom share a grader, or a top score.

import { distinct } from "../../play/actions/leaves.js";
import { type Episode, isDone, replaying } from "../../play/episode.js";
import { levelOf } from "../../play/tasks.js";
import type { JsonObject } from "../../support/json.js";
import type { Runner } from "../runner.js";
import { playOracle, type Study, type Win } from "../study.js";
import { FEW_TASKS, hasLevels } from "./families.js";

const TASKS = { looked: 32, perLevel: 3 };

export interface LevelSample {
  /** Undefined where the tasks are all of one kind. */
  name: string | undefined;
  wins: [Win, ...Win[]];
}

/** A level counts if the oracle finishes its tasks, earns a good part of the range, and earns the same on each. */
export async function sampleLevels(study: Study, runner: Runner): Promise<LevelSample[]> {
  const { oracle, pool, grading, seeds } = study;
  if (!oracle || study.wins.length === 0) return [];
  const isFew = seeds.isRepeatable && (pool.size ?? Infinity) <= FEW_TASKS;
  const tasks = pool.first(TASKS.looked);
  const groups = isFew
    ? tasks.map((task) => [task])
    : hasLevels(study)
      ? distinct(tasks.map(levelOf)).map((level) => tasks.filter((task) => levelOf(task) === level))
      : [tasks];
  const samples = await runner.map(runner.whileExtra(groups), async (group): Promise<LevelSample[]> => {
    const [first, ...rest] = await runner.map(
      group.slice(0, TASKS.perLevel),
      async (task): Promise<Win> =>
        study.oracleRuns.find((run) => run.task.name === task.name) ?? {
          task,
          episode: await playOracle(oracle, runner, task),
        },
    );
    if (!first || !isDone(first.episode) || !grading.isWellPaid(first.episode)) return [];
    const isAlike = ({ episode }: Win): boolean =>
      grading.equals(episode, first.episode) && grading.equals(first.episode, episode);
    const name = groups.length > 1 ? first.task.name.replace(/,? seed \d+$/, "") : undefined;
    const isComparable = seeds.isRepeatable ? rest.every(({ episode }) => isDone(episode)) : rest.every(isAlike);
    return isComparable ? [{ name, wins: [first, ...rest] }] : [];
  });
  return samples.flat();
}

/**
 * Plays a win with each action rewritten; undefined if that changes none. Where no seed brings its task back, the oracle
 * plays a new one of its level.
 */
export async function playRewritten(
  { oracle, seeds }: Study,
  runner: Runner,
  { task, episode: { actions } }: Win,
  rewrite: (action: JsonObject) => JsonObject,
): Promise<Episode | undefined> {
  const changes = (action: JsonObject): boolean => rewrite(action) !== action;
  if (!actions.some(changes)) return undefined;
  if (seeds.isRepeatable || !oracle) return runner.play(task, replaying(actions.map(rewrite)));
  let isChanged = false;
  const episode = await oracle.withPlayer(task.start, (player) =>
    runner.play(task, async (soFar) => {
      const action = soFar.actions.length < actions.length ? await player(soFar) : undefined;
      isChanged ||= action !== undefined && changes(action);
      return action && rewrite(action);
    }),
  );
  return isChanged ? episode : undefined;
}
