import { crc32 } from "node:zlib";

/** So many episodes of each kind come first, since a few failures would be lost among the rest. */
const EXAMPLES = 50;
/** Every task gets so many of its episodes before any gets more. */
const GROUP = 16;

/** From 0 up to 1. Runs that share a task draw it alike, so that both sides of a comparison are there. */
export const lotOf = (key: string): number => crc32(key) / 2 ** 32;

/** Lower is kept first. `ofKind` and `ofTask` count the run's earlier episodes of the same kind, and of the same task. */
export const priorityOf = (key: string, ofKind: number, ofTask: number): number =>
  ofKind < EXAMPLES ? ofKind - EXAMPLES : Math.floor(ofTask / GROUP) + lotOf(key);

/** The texts of the lowest priorities that fit a budget, in little more memory than that. */
export class Sample<Owner> {
  #kept: { priority: number; owner: Owner; text: string }[] = [];
  #size = 0;
  #cutoff = Number.POSITIVE_INFINITY;

  constructor(private readonly budget: number) {}

  /** `write` is not called for what cannot be kept. */
  offer(priority: number, owner: Owner, write: () => string): void {
    if (priority >= this.#cutoff) return;
    const text = write();
    this.#kept.push({ priority, owner, text });
    this.#size += text.length;
    if (this.#size > 1.25 * this.budget) this.#trim();
  }

  take(): { owner: Owner; text: string }[] {
    this.#trim();
    return this.#kept;
  }

  #trim(): void {
    this.#kept.sort((a, b) => a.priority - b.priority);
    while (this.#size > this.budget) {
      const { priority = 0, text = "" } = this.#kept.pop() ?? {};
      this.#cutoff = priority;
      this.#size -= text.length;
    }
  }
}
