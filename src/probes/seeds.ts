import { formsOf } from "../play/actions/forms.js";
import { distinct, textOf } from "../play/actions/leaves.js";
import type { Episode } from "../play/episode.js";
import { replaying } from "../play/episode.js";
import type { Task } from "../play/tasks.js";
import { levelOf, seededTask, tasksOf, totalOf } from "../play/tasks.js";
import { isRefusal } from "../play/wire/fault.js";
import { showDifference } from "../play/wire/json.js";
import { seededRandom } from "../runtime/random.js";
import type { JsonObject } from "../support/json.js";
import type { Detection, ProbeResult } from "./detection.js";
import { upTo } from "./episode-log.js";
import { digestOf } from "./identity.js";
import { incidentalValues, type Pair } from "./incidental-values.js";
import { tokensOf } from "./material/places.js";
import type { Runner } from "./runner.js";
import { randomWalk } from "./solving/random-action.js";
import type { Study, Subject } from "./study.js";
import { firstOf } from "./task-pool.js";

/** A small pool of tasks agrees by luck, so each seed is played several times. Seed 0 is often taken for no seed. */
const REPEATS = { zero: 8, other: 3 };
const LONG_SEEDS = [1_046_527, 16_769_023, 263_167];
const VARIETY_SEEDS = 16;
/** No more different tasks than this, in that many seeds, is very few. */
const FEW = 3;
/** A list of no more tasks than this is one of levels, each with code of its own. */
const LEVELS = 8;
const WALKS = { tried: 96, count: 8, steps: 6, tasks: 6 };

export type Basis = Subject & Pick<Study, "description" | "tasks" | "identity" | "grading" | "wins">;

export interface SeedFacts {
  /** Whether the seeds that probes use give the same episode every time. */
  isRepeatable: boolean;
  /** How many different episodes the seeds gave, counted until they were more than a few. */
  variety: number;
  /** Whether seeds that look alike took the same actions differently. */
  hidesTasks: boolean;
}

const withSeed = (task: Task, seed: number): Task => ({
  ...task,
  name: `seed ${seed}`,
  start: { ...task.start, seed },
});

const levelCountOf = ({ tasks }: Basis): number => {
  const total = totalOf(tasks) ?? Infinity;
  return tasks.kind === "options" && total <= LEVELS ? total : 0;
};

/** Plays each seed several times, never twice in a row, and says which of them did not repeat. */
async function unrepeatedSeeds(basis: Basis, runner: Runner): Promise<Detection[]> {
  const { plan, identity, wins, tasks } = basis;
  const base = seededTask(plan.reset, 0);
  const listed = [...firstOf(tasksOf(tasks, plan.reset), Math.max(levelCountOf(basis), 1))];
  const others = distinct([base, ...LONG_SEEDS.map((seed) => withSeed(base, seed)), ...listed], ({ start }) =>
    JSON.stringify(start),
  );
  const rounds = Array.from({ length: REPEATS.zero }, (_, round) => [
    withSeed(base, 0),
    ...(round < REPEATS.other ? (round % 2 ? others.toReversed() : others) : []),
  ]);
  const order = rounds.flat();
  // A hidden task shows only in the answers to actions, and a win asks the most telling questions.
  const actionsFor = (task: Task): JsonObject[] =>
    ((wins.find((win) => levelOf(win.task) === levelOf(task)) ?? wins[0])?.episode.actions ?? plan.actions).slice(0, 8);
  const played = await runner.map(order, (task) => runner.play(task, replaying(actionsFor(task)), { fresh: true }));
  const groups = new Map<string, Episode[]>();
  for (const episode of played)
    groups.set(JSON.stringify(episode.start), [...(groups.get(JSON.stringify(episode.start)) ?? []), episode]);
  const pairs = [...groups.values()].flatMap(([first, ...rest]) =>
    rest.map((again) => [first as Episode, again] as const),
  );
  for (const [first, again] of pairs) identity.learnFromReplay(first, again);
  identity.learnSeedEcho(played.filter(({ start }) => LONG_SEEDS.includes(start.seed)));
  const partingOf = ([first, again]: Pair): Detection[] => {
    const found = identity.difference(first, again, false);
    // A reward that varies alone is the verifier's doing, and so is an ending that follows from it.
    if (
      !found ||
      (found.pointer === "/done" && !first.fault && !again.fault) ||
      [first, again].some(({ fault }) => fault && !isRefusal(fault))
    )
      return [];
    const data = {
      seed: first.start.seed,
      step: found.step,
      pointer: found.pointer,
      values: showDifference(found),
      isListed: listed.some((task) => levelOf(task) === levelOf(first)),
    };
    return [{ code: "seed.ignored", level: "fault", episode: upTo(first, found.step), data }];
  };
  const differing = pairs.flatMap(partingOf);
  if (differing.length === 0) return [];
  identity.overlook(await incidentalValues(basis, runner, pairs));
  const remaining = pairs.flatMap(partingOf);
  if (remaining.length > 0) return remaining;
  return differing.map((one) => ({ ...one, level: "warning", data: { ...one.data, is_incidental: true } }));
}

/** Where no win is known and the plan tells no tasks apart, other actions may. The source suggests words that are taken. */
async function walksOn(
  task: Task,
  { description, plan, literals = [] }: Basis,
  runner: Runner,
): Promise<JsonObject[][]> {
  const forms = formsOf(description, plan.actions);
  const words = literals.flatMap(({ text }) => tokensOf(text));
  const walks = await runner.map(forms.length > 0 ? [...Array(WALKS.tried).keys()] : [], (turn) =>
    runner.play(task, randomWalk(forms, words, WALKS.steps, seededRandom(turn))),
  );
  // A walk that is shown the most has opened something, such as a file.
  const longestReply = ({ results }: Episode): string =>
    results
      .slice(1)
      .map(({ observation }) => textOf(observation))
      .reduce((most, one) => (one.length > most.length ? one : most), "");
  const telling = distinct(walks, longestReply).sort((a, b) => longestReply(b).length - longestReply(a).length);
  return distinct(
    [...walks.slice(0, WALKS.count), ...telling.slice(0, WALKS.count)].map(({ actions }) => actions),
  ).filter(({ length }) => length > 0);
}

/** How many different episodes the seeds give, going by what they show and by how they take the same actions. */
async function countTasks(basis: Basis, runner: Runner): Promise<{ variety: number; looks: number }> {
  const { plan, identity, wins, claims, budget } = basis;
  const tasks = Array.from({ length: VARIETY_SEEDS }, (_, offset) => seededTask(plan.reset, offset));
  const varietyOf = async (some: Task[], keyOf: (task: Task) => Promise<string>): Promise<number> => {
    const keys = new Set<string>();
    for await (const key of runner.stream(some, keyOf)) if (keys.add(key).size > FEW) break;
    return keys.size;
  };
  const looks = await varietyOf(tasks, async (task) => identity.keyOf(await runner.play(task, () => undefined)));
  if (looks > FEW) return { variety: looks, looks };
  const traceOf = async (task: Task, plays: JsonObject[][]): Promise<string> => {
    const episodes = await runner.map(plays, (actions) => runner.play(task, replaying(actions.slice(0, 12))));
    const shown = ({ observation, reward, done }: JsonObject): unknown => [
      identity.masked(observation, task.start),
      done,
      claims.judgeVariance === undefined && reward,
    ];
    return digestOf(episodes.map(({ results }) => results.map(shown)));
  };
  const varietyUnder = (plays: JsonObject[][], some: Task[]): Promise<number> =>
    varietyOf(some, (task) => traceOf(task, plays));
  const known = distinct([...wins.map(({ episode }) => episode.actions), plan.actions]).slice(0, 4);
  const variety = await varietyUnder(known, tasks);
  if (variety > looks || wins.length > 0 || budget.isRequiredOnly) return { variety, looks };
  const walks = await walksOn(tasks[0] as Task, basis, runner);
  return { variety: Math.max(variety, await varietyUnder(walks, tasks.slice(0, WALKS.tasks))), looks };
}

/** Levels that are written by hand may each be one task, whatever the seed. `different` is how many tasks were seen. */
export function fixedLevels(
  basis: Basis,
  { detections, isRepeatable }: Study["seeds"],
  different: number,
): Detection[] {
  const levels = levelCountOf(basis);
  return isRepeatable && different <= levels && !detections.some(({ code }) => code === "seed.one_task")
    ? [{ code: "seed.one_task", level: "warning", data: { tasks: different, levels } }]
    : [];
}

/** Whether a seed gives the same episode again, and another seed another task. */
export async function probeSeeds(basis: Basis, runner: Runner): Promise<ProbeResult & SeedFacts> {
  const facts = { isRepeatable: true, variety: 0, hidesTasks: false };
  const result = await runner.run(null, async () => {
    const { unreached } = basis.tasks;
    if (unreached)
      runner.detections.push({
        code: "tasks.unreached",
        level: "warning",
        data: { names: unreached.names, found_in: unreached.foundIn },
      });
    const differing = await unrepeatedSeeds(basis, runner);
    const unrepeated = differing.filter(({ level }) => level === "fault");
    if (unrepeated.length === 0) runner.detections.push(...differing.slice(0, 1));
    const seeds = distinct(unrepeated.map(({ data }) => data?.seed));
    const isUsed = ({ data }: Detection): boolean =>
      data?.isListed === true && (data.seed !== 0 || basis.plan.reset.seed === 0);
    facts.isRepeatable = !unrepeated.some(isUsed);
    const shown = unrepeated.find(({ data }) => data?.seed === basis.plan.reset.seed) ?? unrepeated[0];
    if (shown) return void runner.detections.push({ ...shown, data: { ...shown.data, seeds } });
    const { variety, looks } = await countTasks(basis, runner);
    Object.assign(facts, { variety, hidesTasks: variety > looks });
    // Where actions tell alike starts apart, they show only some of the tasks that are hidden there.
    const isListed = basis.tasks.kind === "options" && !basis.tasks.foundIn;
    if (variety <= FEW && variety === looks && !isListed && !unreached)
      runner.detections.push({
        code: "seed.one_task",
        level: "warning",
        data: { tasks: variety, seeds: VARIETY_SEEDS },
      });
  });
  return { ...result, ...facts };
}
