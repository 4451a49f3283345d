import { LONGEST_TIMER_MS } from "../runtime/values.js";

/** Waits, or rejects with the signal's reason. */
export function delay(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const cancel = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const finish = (): void => {
      signal?.removeEventListener("abort", cancel);
      resolve();
    };
    const timer = setTimeout(finish, Math.min(milliseconds, LONGEST_TIMER_MS));
    signal?.addEventListener("abort", cancel, { once: true });
  });
}

/** So many places, given out in the order of asking. */
export class Slots {
  readonly #waiting = new Set<() => void>();

  constructor(private free: number) {}

  get isFull(): boolean {
    return this.free === 0;
  }

  /** A free place is taken at once, before the promise settles. */
  async take(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (!this.isFull) {
      this.free--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(admit);
        reject(signal?.reason);
      };
      const admit = (): void => {
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      this.#waiting.add(admit);
      signal?.addEventListener("abort", leave, { once: true });
    });
  }

  give(): void {
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next();
    else this.free++;
  }
}

/** A token bucket: in any span of t seconds, at most `burst + perSecond × t` takers get through. */
export class RateLimit {
  readonly #turn = new Slots(1);
  #tokens: number;
  #countedAt = performance.now();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.#tokens = burst;
  }

  #refill(): number {
    const now = performance.now();
    this.#tokens = Math.min(this.#tokens + ((now - this.#countedAt) * this.perSecond) / 1000, this.burst);
    this.#countedAt = now;
    return this.#tokens;
  }

  async take(signal?: AbortSignal): Promise<void> {
    await this.#turn.take(signal);
    try {
      // The bucket is counted again after each wait, since timers fire early and late.
      while (this.#refill() < 1) await delay(Math.ceil(((1 - this.#tokens) * 1000) / this.perSecond), signal);
      this.#tokens--;
    } finally {
      this.#turn.give();
    }
  }
}
