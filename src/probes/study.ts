import type { Plan } from "../package/manifest/plan.js";
import type { Literal } from "../package/served/literals.js";
import type { Episode, Player } from "../play/episode.js";
import { isDone, replaying } from "../play/episode.js";
import type { Oracle } from "../play/players/oracle.js";
import type { Description, Sharing, Target } from "../play/target/target.js";
import { taskName } from "../play/task-file.js";
import type { Task, TaskList } from "../play/tasks.js";
import { tasksOf, totalOf } from "../play/tasks.js";
import { isRefusal, WireFault } from "../play/wire/fault.js";
import type { ProbeResult } from "./detection.js";
import { EpisodeLog } from "./episode-log.js";
import type { RewardClaims } from "./grading.js";
import { Grading } from "./grading.js";
import { Identity } from "./identity.js";
import { probeIsolation } from "./isolation.js";
import type { Budget } from "./runner.js";
import { Runner } from "./runner.js";
import type { SeedFacts } from "./seeds.js";
import { fixedLevels, probeSeeds } from "./seeds.js";
import { TaskPool } from "./task-pool.js";
import { findUnseededPath } from "./unseeded-paths.js";

const ORACLE_TASKS = 6;
const LOOKS = { required: 24, extra: 160 };

/** An episode that did the task. */
export interface Win {
  task: Task;
  episode: Episode;
}

/** What is known of an environment before anything is played. */
export interface Subject {
  target: Target;
  budget: Budget;
  claims: RewardClaims;
  /** An ordinary episode. Its reset is where every start comes from. */
  plan: Plan;
  oracle?: Oracle | undefined;
  /** Stored episodes, whose winners stand in for an oracle. */
  rollouts?: Pick<Episode, "start" | "actions">[] | undefined;
  /** What else the package says, in which the names of actions may stand. */
  notes?: unknown;
  /** The constants in its source, where that is at hand. */
  literals?: Literal[] | undefined;
}

/** What every probe builds on. */
export interface Study extends Subject {
  description: Description;
  tasks: TaskList;
  pool: TaskPool;
  identity: Identity;
  grading: Grading;
  log: EpisodeLog;
  /** The oracle's episodes on the first few tasks, won or not. */
  oracleRuns: Win[];
  wins: Win[];
  seeds: ProbeResult & SeedFacts;
  isolation: ProbeResult & { sharing: Sharing };
  /** Whether starts that look alike hide different tasks. */
  isHidden: boolean;
  runner(title: string): Runner;
}

export const playOracle = (oracle: Oracle, runner: Runner, task: Task, fresh = false): Promise<Episode> =>
  oracle.withPlayer(task.start, (player) => runner.play(task, player, { fresh }));

/** An oracle that falls a little short of the maximum, or far short on every task, still shows how the task is done. */
export const isSolved = (grading: Grading, episode: Episode): boolean =>
  isDone(episode) &&
  episode.actions.length > 0 &&
  (grading.isHigh(episode) || (grading.shortOracle !== undefined && grading.isWellPaid(episode)));

/** The first observations of many tasks, until no new ones turn up. */
async function lookAtTasks(
  runner: Runner,
  tasks: Iterable<Task>,
  identity: Identity,
): Promise<{ seen: Map<string, Task[]>; isAll: boolean }> {
  const seen = new Map<string, Task[]>();
  let [looks, repeats] = [0, 0];
  runner.allowExtra(Infinity, 10);
  for await (const { task, episode } of runner.stream(tasks, async (task) => ({
    task,
    episode: await runner.play(task, () => undefined),
  }))) {
    const key = identity.keyOf(episode);
    repeats = seen.has(key) ? repeats + 1 : 0;
    if (!episode.fault) seen.set(key, [...(seen.get(key) ?? []), task]);
    if (repeats >= Math.max(12, 3 * seen.size)) return { seen, isAll: true };
    // With no repeat so far, there are too many to see them all.
    if (++looks >= LOOKS.required && (seen.size === looks || looks >= LOOKS.extra || !runner.hasExtra))
      return { seen, isAll: seen.size < looks / 2.5 };
  }
  return { seen, isAll: true };
}

/** Whether some play goes differently on two starts that look the same. */
async function hidesTasks(
  runner: Runner,
  subject: Subject,
  alike: Task[][],
  wins: Win[],
  identity: Identity,
): Promise<boolean> {
  const plays = [...wins.slice(0, 2).map(({ episode }) => episode.actions), subject.plan.actions];
  for (const tasks of alike.slice(0, 3)) {
    for (const actions of plays) {
      const [first, ...others] = await runner.map(tasks.slice(0, 6), (task) => runner.play(task, replaying(actions)));
      if (
        others.some((other) => first && identity.difference(first, other, subject.claims.judgeVariance === undefined))
      )
        return true;
    }
  }
  return false;
}

async function replayRollouts(runner: Runner, { rollouts = [] }: Subject): Promise<Win[]> {
  return runner.map(rollouts.slice(0, 24), async ({ start, actions }) => {
    const task = {
      name: taskName({ ...start.options, seed: start.seed }),
      start,
      choice: { ...start.options, seed: start.seed },
    };
    return { task, episode: await runner.play(task, replaying(actions)) };
  });
}

/** Learns what an environment's tasks are, how it is scored, and how many episodes can safely be played at once. */
export async function beginStudy(subject: Subject): Promise<Study> {
  const { target, budget, claims, plan, oracle } = subject;
  const log = new EpisodeLog();
  const identity = new Identity();
  const runnerFor = (title: string): Runner => new Runner(target, budget, log, title);
  // These few episodes are what tells a slow run from a broken one, so no time limit cuts them.
  const runner = new Runner(target, { ...budget, deadline: undefined }, log, "Looking at the tasks");
  const [description, tasks] = [await target.describe(), await target.tasks()];
  const everyTask = (): Generator<Task> => tasksOf(tasks, plan.reset);

  let [oracleRuns, stored]: [Win[], Win[]] = [[], []];
  await runner.run(null, async () => {
    const [first, ...rest] = new TaskPool(everyTask(), undefined).first(ORACLE_TASKS);
    const run = async (task: Task): Promise<Win> => ({
      task,
      episode: await playOracle(oracle as Oracle, runner, task),
    });
    if (oracle && first) oracleRuns = [await run(first)];
    // An oracle that hangs would only be waited for again.
    const { fault, actions } = oracleRuns[0]?.episode ?? {};
    const isBroken = fault && !isRefusal(fault) && (actions?.length === 0 || fault instanceof WireFault);
    // Episodes cannot share a server yet, so a second copy of an oracle that plays many would only cost its start.
    const batches = oracle?.isCheap ? rest.map((task) => [task]) : [rest];
    for (const batch of oracle && !isBroken ? batches : []) oracleRuns.push(...(await runner.map(batch, run)));
    stored = await replayRollouts(runner, subject);
  });
  const known = [...oracleRuns, ...stored];
  const grading = new Grading(
    claims,
    log,
    (oracleRuns.length > 0 ? oracleRuns : stored).map(({ episode }) => episode),
  );
  const wins = known.filter(({ task, episode }) =>
    stored.some((win) => win.task === task) ? grading.isWin(episode) : isSolved(grading, episode),
  );

  const basis = { ...subject, description, tasks, identity, grading, wins };
  const seeds = await probeSeeds(basis, runnerFor("Repeating seeds"));
  const isolation = await probeIsolation({ ...basis, seeds }, runnerFor("Looking for state that episodes share"));
  target.share?.(isolation.sharing);

  let pool = new TaskPool(everyTask(), undefined);
  let isHidden = false;
  await runner.run(null, async () => {
    const { seen, isAll } = await lookAtTasks(runner, everyTask(), identity);
    const alike = [...seen.values()].filter(({ length }) => length > 1);
    isHidden = seeds.isRepeatable && (seeds.hidesTasks || (await hidesTasks(runner, subject, alike, wins, identity)));
    const each = seeds.isRepeatable && seen.size > 0 ? [...seen.values()].map(([task]) => task as Task) : undefined;
    if (!isAll || isHidden) return;
    pool = new TaskPool(everyTask(), seen.size, each);
    if (each) seeds.detections.push(...fixedLevels(basis, seeds, each.length));
  });
  if (seeds.isRepeatable && isolation.detections.length === 0 && !budget.isGentle) {
    const walker = runnerFor("Repeating random walks");
    await walker.run(null, async () => {
      const found = await findUnseededPath(basis, walker, pool.first(LOOKS.required));
      if (found) seeds.detections.push(found);
    });
  }
  return { ...basis, pool, log, oracleRuns, seeds, isolation, isHidden, runner: runnerFor };
}

/** How many tasks there are; null if that is unknown. */
export const taskTotalOf = ({ tasks, pool }: Pick<Study, "tasks" | "pool">): number | null =>
  tasks.kind === "splits" ? totalOf(tasks) : (pool.size ?? null);

/** Plays on the task of a win. Where seeds do not repeat, that means resetting until it comes up; undefined if it does not. */
export async function playOnTaskOf(
  study: Study,
  runner: Runner,
  win: Win,
  player: Player,
  fresh = false,
): Promise<Episode | undefined> {
  const { identity, seeds, pool } = study;
  const key = identity.keyOf(win.episode);
  const tries = seeds.isRepeatable ? 1 : 6 * (pool.size ?? 0);
  for (let attempt = 0; attempt < tries; attempt++) {
    const isOther = (episode: Episode): boolean => episode.actions.length === 0 && identity.keyOf(episode) !== key;
    const episode = await runner.play(win.task, (soFar) => (isOther(soFar) ? undefined : player(soFar)), { fresh });
    if (!isOther(episode)) return episode;
  }
  return undefined;
}
