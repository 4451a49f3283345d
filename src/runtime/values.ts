export type MaybePromise<T> = T | Promise<T>;

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isPromise = <T>(value: MaybePromise<T>): value is Promise<T> =>
  typeof (value as Promise<T> | undefined)?.then === "function";

/** Like `then`, but what is synchronous stays so: a step that needs no promise pays for none. */
export const after = <T, U>(value: MaybePromise<T>, next: (value: T) => MaybePromise<U>): MaybePromise<U> =>
  isPromise(value) ? value.then(next) : next(value);

/** Catches what `work` throws, whether at once or later. */
export function attempt<T>(work: () => MaybePromise<T>, recover: (error: unknown) => MaybePromise<T>): MaybePromise<T> {
  let result: MaybePromise<T>;
  try {
    result = work();
  } catch (error) {
    return recover(error);
  }
  return isPromise(result) ? result.then(undefined, recover) : result;
}

/** A short rendering of a value of any size or depth, for a message. */
export function quote(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (isObject(value)) return "an object";
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}

/** Timers fire at once when given more than this. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Starts a time limit. A limit of 0 is none. */
export const startTimer = (onTimeout: () => void, limitMs: number): ReturnType<typeof setTimeout> | undefined =>
  limitMs > 0 ? setTimeout(onTimeout, Math.min(limitMs, LONGEST_TIMER_MS)) : undefined;
