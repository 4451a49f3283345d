import type { JsonObject } from "../../support/json.js";
import { sum } from "../../support/numbers.js";
import { type CheckContext, perRun } from "../check.js";
import type { ScoreSheet } from "../report.js";
import type { Episode } from "./play.js";

/** What an episode is worth: its last reward, or the sum of its rewards. */
export type Measure = "last" | "sum";

export const MEASURE_NAMES = { last: "last reward", sum: "sum of rewards" } as const;

export const rewardOf = (result: JsonObject | undefined): number | undefined =>
  typeof result?.reward === "number" && Number.isFinite(result.reward) ? result.reward : undefined;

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
