import type { Episode } from "../play/episode.js";
import { isDone } from "../play/episode.js";
import type { Measure, Scale } from "../play/score.js";
import { measuresShownBy, reachesMaximum, scoreOf } from "../play/score.js";
import { grouped } from "../play/stored-run/task-results.js";
import { levelOf } from "../play/tasks.js";
import { mean } from "../support/numbers.js";
import type { EpisodeLog } from "./episode-log.js";
import { isStalled } from "./progress.js";

/** With no declared margin, a policy that does no work must come this near the top to be a fault. */
const ASSUMED_BAR = 0.7;
/** A score must be above this share, as well as the bar, to show that the task was done. */
const HIGH = 0.6;
/** An episode that is this long and still being paid counts as it stands. */
const ENDLESS = 50;
/** An oracle that falls short is compared with if it earns this share of the top. A policy is near it with this share of that. */
const SHORT_ORACLE = { least: 0.25, near: 0.8 };

/** A sum this many times the top of the range is more than a bonus: the range is that of one step. */
const PAST_RANGE = 1.25;

/** What a package says of its rewards. */
export interface RewardClaims {
  scale: Scale;
  /** `declared` in the `validation:` block, `stated` under the author's own keys, or neither. */
  range: "declared" | "stated" | "assumed";
  measure?: Measure | undefined;
  /** The variance of a judge's score; undefined if there is no judge. */
  judgeVariance?: number | undefined;
}

/** What is needed of an episode to grade it later. */
export interface Summary {
  last: number | undefined;
  sum: number;
  steps: number;
  ending: "done" | "cut" | "fault";
  isStalled: boolean;
  start: Episode["start"];
}

export const summaryOf = (episode: Episode): Summary => ({
  last: scoreOf(episode, "last"),
  sum: scoreOf(episode, "sum") ?? 0,
  steps: episode.results.length - 1,
  ending: episode.fault ? "fault" : isDone(episode) ? "done" : "cut",
  isStalled: isStalled(episode),
  start: episode.start,
});

/** Turns episodes into shares of the best score: 0 at the bottom of the range, and 1 for playing well. */
export class Grading {
  /** An episode counts by the least of these. Empty where nothing says how the package is scored. */
  readonly measures: Measure[];
  /** How far two scores of the same play may differ. */
  readonly slack: number;
  /** What an oracle earns that finishes its tasks, and falls short of the maximum on all of them. */
  readonly shortOracle: number | undefined;
  readonly #oracleTop: number | undefined;
  /** Where the range is that of one step, and the oracle's steps add up past it: what they add up to on each level. */
  readonly #levelTops: Map<string, number> | undefined;
  /** Paid steps that look alike may be the task itself, up to so many. */
  readonly #usualSteps: number;

  constructor(
    readonly claims: RewardClaims,
    private readonly log: EpisodeLog,
    oracleEpisodes: Episode[] = [],
  ) {
    const { scale, measure, judgeVariance } = claims;
    const finished = oracleEpisodes.filter(isDone);
    this.measures = measure ? [measure] : finished.length > 0 ? measuresShownBy(finished, scale) : [];
    this.slack = scale.epsilon + (judgeVariance === undefined ? 0 : Math.max(3 * Math.sqrt(2 * judgeVariance), 0));
    this.#usualSteps = Math.max(3, ...finished.map(({ actions }) => actions.length));
    const paid = finished.filter((episode) => reachesMaximum(this.score(episode), scale));
    const tops = paid.map((episode) => this.score(episode));
    const isPerStep =
      this.measure === "sum" && scale.high > 0 && tops.length > 0 && mean(tops) > PAST_RANGE * scale.high;
    this.#levelTops = isPerStep
      ? new Map(
          grouped(paid, levelOf).map((runs) => [levelOf(runs[0] as Episode), mean(runs.map((run) => this.score(run)))]),
        )
      : undefined;
    this.#oracleTop = tops.length > 0 ? Math.min(mean(tops), isPerStep ? Infinity : scale.high) : undefined;
    this.shortOracle =
      finished.length > 0 && tops.length === 0 ? mean(finished.map((episode) => this.score(episode))) : undefined;
  }

  get measure(): Measure {
    return this.measures[0] ?? "last";
  }

  /** Whether nothing says how high rewards go, and they have been seen above 1. */
  get isTopUnknown(): boolean {
    return this.claims.range === "assumed" && (this.log.highest?.reward ?? 0) > 1.05;
  }

  get top(): number {
    return this.#oracleTop ?? (this.isTopUnknown ? (this.log.highest?.reward ?? 1) : this.claims.scale.high);
  }

  /** Unless the range is declared, rewards below 0 are taken for penalties, and doing nothing for 0. */
  get bottom(): number {
    const { range, scale } = this.claims;
    return range === "declared" || scale.high <= 0 ? scale.low : Math.max(scale.low, 0);
  }

  /** The share above which a policy that does no work is a fault. */
  get bar(): number {
    const { range, scale } = this.claims;
    if (range !== "declared") return ASSUMED_BAR;
    // Where the range holds penalties, earning about nothing is not being paid.
    const unpaid = this.bottom < 0 && this.top > 0 ? this.share(0.1 * this.top) : 0;
    return Math.max(1 - scale.margin / (Math.min(this.top, scale.high) - this.bottom), unpaid);
  }

  /** The share above which a policy does about as well as an oracle that falls short. */
  get nearShortOracle(): number {
    const unpaid = Math.max(this.bottom, 0);
    const { shortOracle = unpaid } = this;
    return this.#isWellPaid(shortOracle) ? this.share(unpaid + SHORT_ORACLE.near * (shortOracle - unpaid)) : Infinity;
  }

  /** What solving a task is seen to earn. */
  get solved(): number {
    return this.shortOracle ?? this.top;
  }

  /** The same, on the levels of these episodes. */
  solvedOn(episodes: Episode[]): number {
    return this.#levelTops && episodes.length > 0 ? mean(episodes.map((one) => this.#topFor(one))) : this.solved;
  }

  #isWellPaid(score: number): boolean {
    const unpaid = Math.max(this.bottom, 0);
    return score > unpaid && score - unpaid >= SHORT_ORACLE.least * (this.top - unpaid);
  }

  /** Whether an episode earns enough for others to be compared with it. */
  isWellPaid(episode: Episode): boolean {
    return this.isWin(episode) || this.#isWellPaid(this.score(episode));
  }

  /** Whether an episode or a score is near enough to the top to count as doing the task. */
  isHigh(played: Episode | number): boolean {
    return (typeof played === "number" ? this.share(played) : this.gain(played)) > Math.max(this.bar, HIGH);
  }

  share(score: number): number {
    return (score - this.bottom) / (this.top - this.bottom);
  }

  /** With no measure to go by: shares that add up to the top, grades of single steps, or else the last reward. */
  #assumedScore({ last = this.bottom, sum, steps, isStalled }: Summary): number {
    const { highestMidway } = this.log;
    const gradesSteps = this.share(highestMidway) > ASSUMED_BAR && highestMidway > ASSUMED_BAR * this.top;
    if (gradesSteps) return steps > 0 ? Math.min(last, sum / steps) : last;
    const isWhole = Math.abs(this.share(sum) - 0.975) < 0.026 && !isStalled;
    // Penalties on the way count against a last reward.
    return isWhole ? sum : Math.min(last, sum);
  }

  score(played: Episode | Summary): number {
    const summary = "results" in played ? summaryOf(played) : played;
    const { last, sum, steps, ending } = summary;
    if (last === undefined || ending === "fault" || (ending === "cut" && (steps < ENDLESS || sum <= 0)))
      return this.bottom;
    if (this.measures.length === 0) return this.#assumedScore(summary);
    // Repeating a paid step is not the same fault as winning without work.
    if (summary.isStalled && this.measure === "sum" && last > 0 && steps > this.#usualSteps) return Math.min(sum, last);
    return Math.min(...this.measures.map((measure) => (measure === "last" ? last : sum)));
  }

  #topFor(played: Episode | Summary): number {
    return this.#levelTops?.get(levelOf(played)) ?? this.top;
  }

  gain(played: Episode | Summary): number {
    return Math.min(Math.max((this.score(played) - this.bottom) / (this.#topFor(played) - this.bottom), 0), 1);
  }

  /** Whether it earns about the maximum. */
  isWin(played: Episode | Summary): boolean {
    const { tolerance } = this.claims.scale;
    const top = this.#topFor(played);
    return this.score(played) >= top - Math.max(tolerance, this.slack, 0.05 * (top - this.bottom));
  }

  earnsUnderHalf(episode: Episode, win: Episode): boolean {
    return this.gain(episode) < this.gain(win) / 2;
  }

  /** Whether an episode ends and earns what a winning one did, by these measures. */
  equals(episode: Episode, win: Episode, measures: readonly Measure[] = ["last", "sum"]): boolean {
    if (episode.fault || !isDone(episode)) return false;
    return measures.every(
      (measure) => (scoreOf(episode, measure) ?? -Infinity) >= (scoreOf(win, measure) ?? 0) - this.slack,
    );
  }
}
