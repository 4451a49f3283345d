import type { Manifest } from "../package/manifest/manifest.js";
import { scaleOf } from "../play/scale.js";
import { mean } from "../support/numbers.js";
import { type Bin, confidenceInterval, histogram, type Interval, passAtK } from "../support/statistics.js";

/** What the summary needs of a stored episode. */
export interface Outcome {
  reward: number | null;
  /** Undefined in a line of the reference's. */
  group: number | undefined;
  seed: number | undefined;
  dropped: boolean;
  failed: boolean;
  truncated: boolean;
  /** The file of its tokens, from the run's folder. */
  trace?: string | undefined;
}

export interface RewardSummary {
  /** How many episodes the figures rest on, and of how many tasks. */
  episodes: number;
  tasks: number;
  mean: number;
  /** 95%. Null for one episode. */
  interval: Interval | null;
  /** The least reward that passes. */
  pass_reward: number;
  pass_at_k: Record<string, number>;
  histogram: Bin[];
  /** In an evaluation: the reward that stands in for a missing one. */
  missing_counts_as: number | null;
}

export interface Scoring {
  manifest: Manifest | undefined;
  passReward: number | undefined;
  isEval: boolean;
}

/** 1, the powers of two, 5, 10 and 100, and the most that every task allows. */
function sizesUpTo(most: number): number[] {
  const powers = Array.from({ length: Math.floor(Math.log2(most)) + 1 }, (_, power) => 2 ** power);
  return [...new Set([...powers, 5, 10, 100, most])].filter((k) => k <= most);
}

/** Dropped losses count, or the mean would flatter. A missing reward counts in an evaluation only, as the lowest. */
export function summarise(outcomes: Outcome[], { manifest, passReward, isEval }: Scoring): RewardSummary | null {
  const { low, high, tolerance } = manifest ? scaleOf(manifest) : { low: 0, high: 1, tolerance: 0 };
  const floor = outcomes.reduce((least, { reward }) => Math.min(least, reward ?? least), low);
  const pass_reward = passReward ?? high - tolerance;
  const tasks = new Map<unknown, { rewards: number[]; passes: number }>();
  for (const outcome of outcomes) {
    const { reward, group = outcome } = outcome;
    if (reward === null && !isEval) continue;
    const task = tasks.get(group) ?? { rewards: [], passes: 0 };
    tasks.set(group, task);
    task.rewards.push(reward ?? floor);
    // Ten rewards of 0.1 do not add up to 1 in floating point.
    if (reward !== null && reward >= pass_reward - 1e-9) task.passes++;
  }
  if (tasks.size === 0) return null;
  const all = [...tasks.values()];
  const byTask = all.map(({ rewards }) => rewards);
  const rewards = byTask.flat();
  const fewest = byTask.reduce((least, { length }) => Math.min(least, length), Number.POSITIVE_INFINITY);
  const passAt = (k: number): number => mean(all.map((task) => passAtK(task.rewards.length, task.passes, k)));
  return {
    episodes: rewards.length,
    tasks: tasks.size,
    mean: mean(rewards),
    interval: confidenceInterval(byTask),
    pass_reward,
    pass_at_k: Object.fromEntries(sizesUpTo(fewest).map((k) => [k, passAt(k)])),
    histogram: histogram(rewards),
    missing_counts_as: isEval ? floor : null,
  };
}
