import type { Manifest } from "../package/manifest/manifest.js";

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
