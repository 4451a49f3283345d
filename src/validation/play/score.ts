import type { Manifest } from "../../package/manifest.js";
import type { JsonObject } from "../../support/json.js";
import { type CheckContext, perRun } from "../check.js";
import type { ScoreSheet } from "../report.js";
import type { Episode } from "./play.js";

/** What an episode is worth: its last reward, or the sum of its rewards. */
export type Measure = "last" | "sum";

export const MEASURE_NAMES = { last: "last reward", sum: "sum of rewards" } as const;

/** The declared range, with its fractions turned into amounts. */
export interface Scale {
  low: number;
  high: number;
  tolerance: number;
  margin: number;
  /** Ten rewards of 0.1 do not add up to 1 in floating point. */
  epsilon: number;
}

export function scaleOf({ reward }: Manifest): Scale {
  const [low, high] = reward.range;
  const width = high - low;
  return {
    low,
    high,
    tolerance: reward.oracle_tolerance * width,
    margin: reward.floor_margin * width,
    epsilon: 1e-9 * width,
  };
}

export const reachesMaximum = (score: number | undefined, { high, tolerance, epsilon }: Scale): boolean =>
  score !== undefined && score >= high - tolerance - epsilon;

export const rewardOf = (result: JsonObject | undefined): number | undefined =>
  typeof result?.reward === "number" && Number.isFinite(result.reward) ? result.reward : undefined;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const mean = (values: number[]): number => sum(values) / values.length;

export function variance(values: number[]): number {
  const middle = mean(values);
  return mean(values.map((value) => (value - middle) ** 2));
}

/** Undefined if nothing was paid: null is never 0. The reset's reward counts only if no step follows by design. */
export function scoreOf({ results, actions, start }: Episode, measure: Measure): number | undefined {
  const endsAtReset = actions.length === 0 && (results[0]?.done === true || "injected_state" in start.options);
  const rewards = results.slice(endsAtReset ? 0 : 1).flatMap((result) => rewardOf(result) ?? []);
  return measure === "last" || rewards.length === 0 ? rewards.at(-1) : sum(rewards);
}

export const rounded = (score: number): number => Number(score.toPrecision(6));

export const showScore = (score: number | undefined): string =>
  score === undefined ? "no reward" : String(rounded(score));

const scoreSheet = perRun((context): ScoreSheet => ({ range: context.manifest.reward.range, players: [] }));

/** Adds a player to the `scores.json` artifact. */
export function recordScores(context: CheckContext, player: ScoreSheet["players"][number]): void {
  const sheet = scoreSheet(context);
  if (player.scores.length > 0) sheet.players.push(player);
  sheet.players.sort((a, b) => b.role.localeCompare(a.role));
  context.addArtifact("scores.json", sheet);
}
