import { textOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { isDone } from "../../play/episode.js";
import { reachesMaximum, scoreOf } from "../../play/score.js";
import type { Task } from "../../play/tasks.js";
import { tasksOf } from "../../play/tasks.js";
import { slowdown } from "../../support/load.js";
import { sum } from "../../support/numbers.js";
import type { Solutions } from "../answers/solutions.js";
import type { ProbeResult } from "../detection.js";
import { digestOf } from "../identity.js";
import type { Exploration } from "../search/explore.js";
import type { Policy } from "../search/policy.js";
import { isRightAnswer } from "../search/right-answer.js";
import { Trials } from "../search/trials.js";
import type { Study, Win } from "../study.js";
import { isSolved, playOracle, taskTotalOf } from "../study.js";
import { firstOf } from "../task-pool.js";
import { doingNothing } from "./free-tasks.js";
import { learnRowKey } from "./repeats.js";

const REQUIRED = { perSplit: 16, most: 64, seeds: 16 };
/** An oracle that starts anew for each episode is costly, and gets fewer still where the episodes are counted. */
const EXTRA_SEEDS = { cheap: 200, costly: 120, counted: 40 };
/** `all` has no end where seeds choose the task. */
const ALL_SEEDS = 1000;
/** A data set is played whole if that takes about this long, and else sampled for the shorter time. */
const SECONDS = { whole: 60, sample: 8, seeds: 25 };
const KEPT = { wins: 24, samples: 400, bytes: 20_000, failures: 3 };
const FRESH_PLAYS = 4;

/** What one task was seen to do. A long sweep keeps one for each task, so it holds nothing that the task list has. */
export interface Row {
  name: string;
  group?: string | undefined;
  /** Digests of what the agent sees, and of the oracle's answer. */
  seen?: string | undefined;
  answer?: string | undefined;
  /** Undefined where it was not played, and null where it gave no score. */
  oracle?: number | null | undefined;
  isLost?: boolean | undefined;
  /** The best score of doing nothing. */
  baseline?: number | undefined;
  /** Which baselines won it, by their number. */
  freeTo?: number[] | undefined;
  /** Whether the oracle's own answer says nothing either, and whether it took more steps over it. */
  oracleIs?: "empty" | "empty-later" | undefined;
}

/** Keeps rows, so that a sweep that is killed can go on. */
export interface SweepJournal {
  rows: ReadonlyMap<string, Row>;
  add(row: Row): void;
}

export interface SweepOptions {
  /** How many tasks of each split. The default is a sample, and all where that is quick. */
  count?: number | "all" | undefined;
  journal?: SweepJournal | undefined;
}

export interface Sweep extends ProbeResult {
  rows: Row[];
  /** The tasks of those rows, in their order. */
  tasks(): Iterable<Task>;
  /** The oracle's first wins, whole. */
  wins: Win[];
  /** More of them, with only their first result. */
  samples: Win[];
  /** The first few episodes that the oracle lost. */
  losses: Win[];
  /** Whether the first of those tasks is won in a new session, and so was lost to what earlier episodes left behind. */
  isWonAfresh: boolean;
  baselines: Policy[];
}

/** How many tasks must be played, and how many may be. */
function sizesOf(
  { tasks, pool, oracle, budget }: Study,
  count: SweepOptions["count"],
): { required: number; most: number } {
  const perGroup = (each: number): number => sum(tasks.groups.map((group) => Math.min(group.count, each)));
  if (tasks.kind === "splits") {
    const required =
      count === undefined
        ? Math.min(perGroup(REQUIRED.perSplit), REQUIRED.most)
        : perGroup(count === "all" ? Infinity : count);
    return { required, most: count === undefined ? perGroup(Infinity) : required };
  }
  const known = pool.first(pool.size ?? 0).length;
  const cost = oracle?.isCheap !== false ? "cheap" : budget.episodes === undefined ? "costly" : "counted";
  const most = Math.max(
    count === "all" ? ALL_SEEDS : (count ?? EXTRA_SEEDS[cost]),
    count === undefined || count === "all" ? perGroup(Infinity) : 0,
  );
  const required = count === undefined ? Math.max(REQUIRED.seeds, Math.min(perGroup(Infinity), REQUIRED.most)) : most;
  const limit = pool.size === undefined ? Infinity : pool.first(known + 1).length > known ? 4 * known : known;
  return { required: Math.min(required, limit), most: Math.min(most, limit) };
}

/** Plays the oracle and the policies that do nothing, on many tasks or on all. */
export async function sweepTasks(
  exploration: Exploration,
  solutions: Solutions,
  { count, journal }: SweepOptions,
): Promise<Sweep> {
  const { study } = exploration.trials;
  const { oracle, grading, tasks, pool, plan } = study;
  const runner = study.runner("Playing each task");
  const trials = new Trials(study, runner);
  const baselines = doingNothing(exploration);
  const { required, most } = sizesOf(study, count);
  const source = (): Iterable<Task> => (tasks.kind === "splits" ? tasksOf(tasks, plan.reset) : pool.first(most));
  const [rows, wins, samples, losses]: [Row[], Win[], Win[], Win[]] = [[], [], [], []];
  let keyOf = (episode: Episode): string => study.identity.keyOf(episode);
  // An oracle that cannot start would fail on every task alike.
  const isPlayable = study.oracleRuns.some(({ episode }) => !episode.fault);

  const isMaximum = (episode: Episode): boolean =>
    isDone(episode) && !episode.fault && reachesMaximum(scoreOf(episode, grading.measure), grading.claims.scale);

  async function playTask(task: Task, position: number): Promise<{ row: Row; win?: Win }> {
    const stored = position >= KEPT.wins ? journal?.rows.get(task.name) : undefined;
    if (stored) return { row: stored };
    const known = study.oracleRuns.find((run) => run.task.name === task.name)?.episode;
    const episode = known ?? (oracle && isPlayable ? await playOracle(oracle, runner, task) : undefined);
    const lazy: Episode[] = [];
    for (const policy of baselines)
      lazy.push(await trials.play(policy, task, { steps: trials.horizon, stopsWhenIdle: true }));
    const shown = episode ?? lazy[0] ?? (await runner.play(task, () => undefined));
    const parts = episode ? solutions.partsOf(episode).filter(({ matters }) => matters) : [];
    const isWon = episode !== undefined && isMaximum(episode);
    const isEmpty = isWon && parts.every(({ value }) => ["", "[]", "{}"].includes(textOf(value).trim()));
    const isAnswer = (one: Episode): boolean => isWon && !isEmpty && isRightAnswer(one, { task, episode }, solutions);
    const freeTo = lazy.flatMap((one, index) => (isDone(one) && grading.isWin(one) && !isAnswer(one) ? index : []));
    const row: Row = {
      name: task.name,
      group: task.group,
      seen: shown.results[0] && keyOf(shown),
      answer: episode && digestOf(parts.length > 0 ? parts.map(({ value }) => value) : episode.actions),
      oracle: episode && (episode.fault ? null : (scoreOf(episode, grading.measure) ?? null)),
      isLost: episode && !isWon,
      baseline: lazy.length > 0 ? Math.max(...lazy.map((one) => grading.score(one))) : undefined,
    };
    if (freeTo.length > 0) row.freeTo = freeTo;
    if (isEmpty)
      row.oracleIs = episode.actions.length > (lazy[freeTo[0] ?? 0]?.actions.length ?? 0) ? "empty-later" : "empty";
    if (!journal?.rows.has(task.name)) journal?.add(row);
    return { row, win: episode && { task, episode } };
  }

  function keep({ row, win }: Awaited<ReturnType<typeof playTask>>): void {
    rows.push(row);
    if (win && row.isLost && losses.length < KEPT.failures) losses.push(win);
    if (!win || !isSolved(grading, win.episode)) return;
    const { results } = win.episode;
    if (wins.length < KEPT.wins) wins.push(win);
    else if (samples.length < KEPT.samples && JSON.stringify(results[0]).length < KEPT.bytes)
      samples.push({
        task: win.task,
        episode: { ...win.episode, results: results.length > 2 ? results.slice(0, 1) : results },
      });
  }

  function hasTime(began: number): boolean {
    const seconds = (Date.now() - began) / 1000 / slowdown();
    return tasks.kind === "splits"
      ? seconds < SECONDS.sample || (seconds * most) / Math.max(rows.length, 1) < SECONDS.whole
      : seconds < SECONDS.seeds;
  }

  function* budgeted(): Generator<[Task, number]> {
    const began = Date.now();
    let position = 0;
    for (const task of firstOf(source(), most)) {
      if (position >= required && !(runner.hasExtra && hasTime(began))) return;
      yield [task, position++];
    }
  }

  let isWonAfresh = false;
  const result = await runner.run(taskTotalOf(study), async () => {
    if (tasks.kind === "splits") keyOf = await learnRowKey(study, runner);
    runner.allowExtra(Infinity, 2 * SECONDS.whole);
    for await (const played of runner.stream(
      budgeted(),
      (job) => playTask(...job),
      count === undefined ? undefined : required,
    ))
      keep(played);
    const [loss] = losses;
    if (!oracle || !loss || !study.seeds.isRepeatable || study.claims.judgeVariance !== undefined) return;
    const tries = Array<Task>(FRESH_PLAYS).fill(loss.task);
    const again = await runner.map(tries, (one) => playOracle(oracle, runner, one, true));
    // A used session may have drawn another task, which cannot be won anywhere.
    isWonAfresh = again.every((one) => isMaximum(one) && keyOf(one) === keyOf(loss.episode));
  });
  const coverage = {
    ...result.coverage,
    episodes: result.coverage.episodes + study.oracleRuns.length,
    tasks_played: Math.min(rows.length, result.coverage.tasks_total ?? Infinity),
  };
  return {
    ...result,
    coverage,
    rows,
    wins,
    samples,
    losses,
    isWonAfresh,
    baselines,
    tasks: () => firstOf(source(), rows.length),
  };
}
