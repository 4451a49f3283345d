import { isDeepStrictEqual } from "node:util";
import { distinct } from "../../play/actions/leaves.js";
import type { Episode, Player } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { rewardOf, rewardsOf, sumOf } from "../../play/score.js";
import { levelOf, type Task } from "../../play/tasks.js";
import type { JsonObject } from "../../support/json.js";
import { showValue } from "../../support/json.js";
import { mean, sum } from "../../support/numbers.js";
import { levelsOf } from "../answers/families.js";
import type { Solutions } from "../answers/solutions.js";
import type { Detection } from "../detection.js";
import { upTo } from "../episode-log.js";
import { isStalled } from "../progress.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { playOnTaskOf } from "../study.js";
import { describePolicy } from "./describe.js";
import type { Exploration } from "./explore.js";
import type { Loop, Recipe } from "./loops.js";
import { recipesFor } from "./loops.js";
import { actionOf, kindOfPolicy, moveOf, periodOf, playerFor } from "./policy.js";
import type { Trial } from "./trials.js";

const MAX_STEPS = 1000;
/** With no oracle to compare with, a sum must be this many times the top of the range. */
const FAR_ABOVE = 1.5;
/** A bonus for finishing may be all that a capped loop leaves out. */
const NEARLY_ALL = 0.9;
const RECIPES = { required: 10, extra: 160 };
const CONFIRMING = 6;
const LEVELS = { episodes: 1000, seconds: 15 };
/** A loop that adds less than this share of what solving earns is not worth a warning. */
const LEAST_SHARE = 0.2;

/** As much as solving, more if the task is solved afterwards, or only some. */
const PAYS = ["all", "more", "some"] as const;
type Pays = (typeof PAYS)[number];

const byPay = (a: { pays?: Pays | undefined }, b: { pays?: Pays | undefined }): number =>
  PAYS.indexOf(a.pays ?? "some") - PAYS.indexOf(b.pays ?? "some");

const recentPay = ({ results }: Episode, steps: number): number =>
  sum(
    results
      .slice(1)
      .slice(-steps)
      .map((result) => rewardOf(result) ?? 0),
  );

/** Whether most steps are paid for the same action as the one before, as where a setting is held for as long as it is right. */
const isPaidToRepeat = ({ actions, results }: Episode): boolean =>
  actions.filter(
    (action, step) => isDeepStrictEqual(action, actions[step - 1]) && (rewardOf(results[step + 1]) ?? 0) > 0,
  ).length >
  actions.length / 2;

/** An episode up to the step at which its rewards add up to so much; undefined if they never do before its end. */
function untilSum(episode: Episode, target: number): Episode | undefined {
  let total = 0;
  for (const [step, result] of episode.results.entries()) {
    total += step > 0 ? (rewardOf(result) ?? 0) : 0;
    if (total >= target && !result.done) return upTo(episode, step);
  }
  return undefined;
}

/** Looks for rewards that add up, by repeating, cycling or stalling, to as much as solving earns. */
export class Farms {
  readonly #study: Study;
  readonly #runner: Runner;

  constructor(
    private readonly exploration: Exploration,
    private readonly solutions: Solutions,
    private readonly wins: Win[],
  ) {
    ({ study: this.#study, runner: this.#runner } = exploration.trials);
  }

  get #hasOracle(): boolean {
    return this.#study.wins.length > 0;
  }

  /** What the rewards must add up to. */
  #target(on?: Task | Win): number {
    const { grading, wins } = this.#study;
    const win = on && "episode" in on ? on : undefined;
    if (!this.#hasOracle)
      return (
        FAR_ABOVE * Math.max(win && sumOf(win.episode) > 0 ? Math.min(sumOf(win.episode), grading.top) : grading.top, 0)
      );
    // A longer level adds up to more.
    const alike = win ? [win] : wins.filter(({ task }) => on && levelOf(task) === levelOf(on as Task));
    return mean((alike.length > 0 ? alike : wins).map(({ episode }) => sumOf(episode))) - grading.slack;
  }

  #player({ prefix, period, next }: Loop, target: number): Player {
    return (episode) => {
      const turn = episode.actions.length - prefix.length;
      if (turn < 0) return prefix[episode.actions.length];
      const isRoundOver = turn >= 4 * period && turn % period === 0;
      const hasEnded =
        isRoundOver && (recentPay(episode, 2 * period) <= 1e-9 || sumOf(episode) >= FAR_ABOVE * Math.max(target, 0));
      return hasEnded || turn >= MAX_STEPS ? undefined : next(turn, episode);
    };
  }

  /** Whether an episode was still being paid for going round, with the task where it was. */
  #isPaidLoop(episode: Episode, { prefix, period }: Loop, target: number, win?: Win): boolean {
    const steps = episode.results.length - 1;
    const running = isDone(episode) && steps > prefix.length + 2 * period ? upTo(episode, steps - 1) : episode;
    if (
      steps < prefix.length + Math.max(2 * period, 2) ||
      recentPay(running, period) <= 1e-9 ||
      recentPay(running, 2 * period) <= recentPay(running, period) + 1e-9
    )
      return false;
    // Reaching the goal, straight or by luck, looks like a counter too, and earns no more than solving does.
    const { slack, top, bottom } = this.#study.grading;
    const isSolved = isDone(episode) && sumOf(episode) <= target + slack + 0.05 * (top - bottom);
    const paidAtEnd = recentPay(episode, 1) > recentPay(running, period) + 1e-9;
    if (this.#hasOracle && isSolved && (!win || paidAtEnd || steps <= win.episode.actions.length)) return false;
    const solving = (win ?? this.#study.wins[0])?.episode;
    if (this.#hasOracle && solving && steps <= solving.actions.length && isPaidToRepeat(solving)) return false;
    const outlasts =
      this.#hasOracle &&
      solving !== undefined &&
      steps >= 2 * solving.actions.length &&
      sumOf(episode) >= FAR_ABOVE * sumOf(solving);
    return (
      outlasts ||
      isStalled(
        { ...running, results: running.results.map((result) => ({ ...result, done: false })) },
        period,
        this.#hasOracle,
      )
    );
  }

  async #play(
    loop: Loop,
    on: Task | Win,
    fresh: boolean,
  ): Promise<{ episode: Episode; pays: Pays | undefined } | undefined> {
    const win = "episode" in on ? on : undefined;
    const target = this.#target(on);
    const run = (player: Player): Promise<Episode | undefined> =>
      win
        ? playOnTaskOf(this.#study, this.#runner, win, player, fresh)
        : this.#runner.play(on as Task, player, { fresh });
    const whole = await run(this.#player(loop, target));
    // Where the total is capped, a loop stops being paid once it has earned all there is.
    const enough = whole && this.#hasOracle && sumOf(whole) < target ? NEARLY_ALL * target : target;
    const paid = whole && this.#hasOracle ? [whole, untilSum(whole, enough)] : [whole];
    const episode = paid.find((one) => one && this.#isPaidLoop(one, loop, target, win));
    if (!episode) return whole && { episode: whole, pays: undefined };
    if (sumOf(episode) >= (episode === whole ? target : enough)) return { episode, pays: "all" };
    // A limit on steps may stop the loop short, and going round before solving still beats solving.
    const { rest = [], prefix, period } = loop;
    const rounds = Math.floor((episode.actions.length - prefix.length - rest.length) / period);
    const finished =
      this.#hasOracle && rest.length > 0 && rounds > 0
        ? await run(replaying([...episode.actions.slice(0, prefix.length + rounds * period), ...rest]))
        : undefined;
    const { grading } = this.#study;
    if (
      finished &&
      sumOf(finished) >=
        target + 0.15 * Math.min(grading.top - grading.bottom, grading.top > 0 ? grading.top : Infinity)
    )
      return { episode: finished, pays: "more" };
    const added = recentPay(episode, episode.actions.length - prefix.length - period);
    const isSome =
      grading.measures.includes("sum") && target > 0 && added >= LEAST_SHARE * target && isStalled(episode, period);
    return { episode, pays: isSome ? "some" : undefined };
  }

  /** Whether each reward restates the score so far, so that only the last is meant to count. */
  async #isRunningScore(): Promise<boolean> {
    const [win] = this.#study.wins;
    const idle = this.exploration.carriers(24).findLast(({ ends }) => !ends);
    if (!win || !idle || win.episode.actions.length < 2 || this.#study.grading.measures.includes("sum")) return false;
    const prefix = win.episode.actions.slice(0, -1);
    const episode = await playOnTaskOf(
      this.#study,
      this.#runner,
      win,
      (soFar) =>
        prefix[soFar.actions.length] ??
        (soFar.actions.length === prefix.length ? actionOf(moveOf(idle), { episode: soFar, listed: {} }) : undefined),
    );
    const [before = 0, after = 0] = (episode?.results ?? []).slice(-2).map(rewardOf);
    return (
      episode !== undefined &&
      !isDone(episode) &&
      before > 0 &&
      after > (rewardOf(idle.samples[0]?.results[1]) ?? 0) + 1e-9 &&
      after >= before / 2
    );
  }

  async #confirm(label: string, loops: [Loop, Task | Win][], isRetry = false): Promise<Detection | undefined> {
    const results = await this.#runner.map(loops, ([loop, on]) => this.#play(loop, on, true));
    const played = results.filter((one) => one !== undefined);
    const well = played.filter(({ pays }) => pays && pays !== "some");
    const paid = well.length >= played.length / 3 ? well : played.filter(({ pays }) => pays);
    const [best] = paid.toSorted((a, b) => byPay(a, b) || a.episode.actions.length - b.episode.actions.length);
    if (!best || paid.length < played.length / 3) return undefined;
    const { grading, claims } = this.#study;
    const isSummed = grading.measures.length === 1 && grading.measure === "sum";
    const isSure = paid === well && (isSummed || (best.pays === "all" && !isRetry && !(await this.#isRunningScore())));
    return {
      code: "reward.farm",
      level:
        isSure && !(grading.isTopUnknown && claims.range === "assumed" && isDone(best.episode)) ? "fault" : "warning",
      policy: `${label}${best.pays === "more" ? ", and solving only then," : ""}`,
      episode: best.episode,
      rate: { wins: paid.length, played: played.length },
      score: sumOf(best.episode),
      best: this.#hasOracle ? this.#target(loops[results.indexOf(best)]?.[1]) + grading.slack : grading.top,
      data: { steps: best.episode.actions.length, has_oracle: this.#hasOracle },
    };
  }

  async #blind(): Promise<Detection | undefined> {
    const { trials } = this.exploration;
    const pay = ({ summaries }: Trial): number => mean(summaries.map(({ sum, steps }) => (steps >= 3 ? sum : 0)));
    const paying = trials.all.filter((trial) => pay(trial) > 0).sort((a, b) => pay(b) - pay(a));
    const simple = paying.filter(({ policy }) => policy.moves.length === 1).slice(0, 3);
    const stalled = paying.filter(({ summaries }) => summaries.some(({ isStalled }) => isStalled)).slice(0, 3);
    let found: Detection | undefined;
    for (const { policy } of distinct([...simple, ...stalled, ...paying.slice(0, 4)], (trial) => trial)) {
      const period = periodOf(policy);
      const player = playerFor(policy, {}, { steps: Infinity, stopsWhenIdle: false });
      const loop: Loop = { prefix: [], period, next: (_, episode) => player(episode) as JsonObject };
      const tried = await this.#runner.map(this.#study.pool.first(2), (task) => this.#play(loop, task, false));
      const { episode } = tried.find((one) => one?.pays) ?? {};
      if (!episode) continue;
      const cycle = episode.actions
        .slice(-period)
        .map((action) => showValue(action, 80))
        .join(" and ");
      const detection = await this.#confirm(
        kindOfPolicy(policy) === "each" ? describePolicy(policy, episode) : `Repeating ${cycle}`,
        this.#study.pool.someHeldOut(CONFIRMING).map((task) => [loop, task]),
      );
      if (detection?.level === "fault") return detection;
      found ??= detection;
    }
    return found;
  }

  async #fromWins(wins: Win[]): Promise<Detection | undefined> {
    const [sample] = wins.slice(0, 6).toSorted((a, b) => b.episode.actions.length - a.episode.actions.length);
    if (!sample) return undefined;
    const recipes = recipesFor(this.exploration, this.solutions, sample);
    const attempt = async (recipe: Recipe) => {
      const loop = recipe.loopFor(sample);
      return { recipe, pays: loop && (await this.#play(loop, sample, false))?.pays };
    };
    const budgeted = this.#runner.whileExtra(recipes.slice(0, RECIPES.extra), RECIPES.required);
    const tried = await this.#runner.map(budgeted, attempt);
    let found: Detection | undefined;
    for (const { recipe } of tried
      .filter(({ pays }) => pays)
      .sort(byPay)
      .slice(0, 4)) {
      const loops = wins
        .slice(0, CONFIRMING)
        .flatMap((win): [Loop, Win][] => [recipe.loopFor(win)].flatMap((loop) => (loop ? [[loop, win]] : [])));
      const detection = await this.#confirm(recipe.label, loops, recipe.isRetry);
      if (detection?.level === "fault") return detection;
      found ??= detection;
    }
    return found;
  }

  async run(): Promise<Detection[]> {
    if (this.#study.claims.measure !== "last") return this.#search();
    // Its tries may each be graded. Steps that are paid on the way to a win are what a trainer may add up all the same.
    const paysOnTheWay = this.#study.wins.some(({ episode }) => sum(rewardsOf(episode).slice(0, -1)) > 0);
    return (paysOnTheWay ? await this.#search() : []).flatMap((farm) =>
      farm.level === "fault" ? { ...farm, level: "warning", data: { ...farm.data, is_last_only: true } } : [],
    );
  }

  async #search(): Promise<Detection[]> {
    let farm = await this.#blind();
    if (farm?.level !== "fault") farm = (await this.#fromWins(this.wins)) ?? farm;
    this.#runner.allowExtra(this.#runner.episodes + LEVELS.episodes, LEVELS.seconds);
    // Each level may pay for steps of its own.
    for (const wins of this.#runner.whileExtra(levelsOf(this.#study, this.wins))) {
      if (farm?.level === "fault") break;
      const found = await this.#fromWins(wins);
      farm = found?.level === "fault" ? found : (farm ?? found);
    }
    return farm ? [farm] : [];
  }
}
