import { UsageError } from "../support/errors.js";
import type { WorkOptions } from "../support/progress.js";
import type { Sandbox, SandboxSpec } from "./provider.js";

export interface PoolLimits {
  /** Every attempt pays, retries too. 0 means no limit. */
  createsPerSecond: number;
  /** How many creates may go at once after a quiet spell. */
  burst: number;
  /** Creates that the provider has not answered yet. */
  maxCreating: number;
  /** Sandboxes that exist, from their create to their removal, the reserve included. */
  maxLive: number;
  /** Sandboxes to keep ready before they are asked for. */
  warm: number;
  /** For each acquisition, the first included. */
  attempts: number;
  /** The longest pause before the first retry. It doubles each time, up to 30 s. */
  retryDelayMs: number;
  createTimeoutMs: number;
  healthTimeoutMs: number;
}

export interface PoolOptions extends Partial<PoolLimits>, WorkOptions {
  /** Takes the place of the wait for `GET /health`. Throw a `RetryableError` to try another sandbox. */
  ready?: ((sandbox: Sandbox, signal: AbortSignal) => Promise<void>) | undefined;
}

export interface AcquireOptions {
  signal?: AbortSignal | undefined;
  /** Another spec than the pool's, under the same limits. */
  spec?: SandboxSpec | undefined;
}

/** The three parts add up over all attempts. For a warm sandbox they were spent before it was asked for. */
export interface AcquisitionTimings {
  attempts: number;
  /** Waiting for a limit, or before a retry. */
  queuedMs: number;
  createMs: number;
  healthMs: number;
  /** How long the caller waited. */
  totalMs: number;
  warm: boolean;
}

/** A fresh sandbox, for one user. It is never handed out again. */
export interface Lease extends AsyncDisposable {
  readonly sandbox: Sandbox;
  readonly timings: AcquisitionTimings;
  /** Destroys the sandbox. Safe to repeat, and never rejects: `close` deals with one that would not go. */
  release(): Promise<void>;
}

export const DEFAULT_POOL_LIMITS: Readonly<PoolLimits> = {
  createsPerSecond: 0,
  burst: 1,
  maxCreating: 8,
  maxLive: Number.POSITIVE_INFINITY,
  warm: 0,
  attempts: 3,
  retryDelayMs: 1000,
  createTimeoutMs: 600_000,
  healthTimeoutMs: 120_000,
};

const COUNTS = new Set(["burst", "maxCreating", "maxLive", "warm", "attempts"]);
const MAY_BE_ZERO = new Set(["createsPerSecond", "warm", "retryDelayMs"]);
const MAY_BE_ENDLESS = new Set(["maxCreating", "maxLive"]);

export function poolLimits(options: Partial<PoolLimits>): PoolLimits {
  const limits = { ...DEFAULT_POOL_LIMITS };
  for (const name of Object.keys(limits) as (keyof PoolLimits)[]) {
    const value = options[name] ?? limits[name];
    const least = MAY_BE_ZERO.has(name) ? 0 : 1;
    const isNumber = COUNTS.has(name) ? Number.isInteger(value) : Number.isFinite(value);
    if (!(isNumber && value >= least) && !(MAY_BE_ENDLESS.has(name) && value === Number.POSITIVE_INFINITY)) {
      const kind = COUNTS.has(name) ? "a whole number" : "a number";
      throw new UsageError(`The pool's ${name} is ${value}.`, `Give ${kind} of ${least} or more.`);
    }
    limits[name] = value;
  }
  return limits;
}
