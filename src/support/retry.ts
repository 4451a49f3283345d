import { delay } from "./async.js";

export interface RetryOptions {
  /** False to give up with this error. A number is the least pause that the other side asked for, in ms. */
  shouldRetry(error: unknown, failures: number): boolean | number;
  /** It doubles after each failure. */
  firstPauseMs: number;
  longestPauseMs: number;
  onPause?: ((pauseMs: number, error: unknown) => void) | undefined;
  signal?: AbortSignal | undefined;
}

/** Repeats `work` while it fails in a way that may pass. Pauses are jittered, so callers do not come back together. */
export async function retry<T>(work: (attempt: number) => Promise<T>, options: RetryOptions): Promise<T> {
  const { shouldRetry, firstPauseMs, longestPauseMs, onPause, signal } = options;
  for (let attempt = 1; ; attempt++) {
    try {
      return await work(attempt);
    } catch (error) {
      signal?.throwIfAborted();
      const asked = shouldRetry(error, attempt);
      if (asked === false) throw error;
      const backOff = Math.min(firstPauseMs * 2 ** (attempt - 1), longestPauseMs) * (0.5 + Math.random() / 2);
      const pauseMs = (asked === true ? 0 : asked) + backOff;
      onPause?.(pauseMs, error);
      await delay(pauseMs, signal);
    }
  }
}
