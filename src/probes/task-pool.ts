import type { Task } from "../play/tasks.js";

/** The search plays the first tasks, and what it finds is confirmed on later ones. */
const SEARCHED = 16;

/** The different tasks that probes can draw on. */
export class TaskPool {
  readonly #drawn: Task[] = [];

  constructor(
    private readonly source: Iterator<Task>,
    /** How many different tasks there are, if they are so few that all have been seen. */
    readonly size: number | undefined,
    /** One start for each of those, if a start gives the same task every time. */
    private readonly all?: Task[],
  ) {}

  first(count: number): Task[] {
    if (this.all) return this.all.slice(0, count);
    while (this.#drawn.length < count) {
      const { done, value } = this.source.next();
      if (done) break;
      this.#drawn.push(value);
    }
    return this.#drawn.slice(0, count);
  }

  /** A small pool is played whole, since no task of it can be spared. */
  heldOut(count: number): Task[] {
    if (this.all) return this.all;
    if (this.size !== undefined) return this.first(Math.min(Math.max(4 * this.size, 16), count));
    const tasks = this.first(SEARCHED + Math.max(count, 2 * SEARCHED));
    return tasks.length < 3 * SEARCHED ? tasks : tasks.slice(SEARCHED, SEARCHED + count);
  }

  /** For a probe that needs only a sample, however small the pool. */
  someHeldOut(count: number): Task[] {
    return this.heldOut(count).slice(0, count);
  }
}

export function* firstOf<T>(items: Iterable<T>, count: number): Generator<T> {
  let left = count;
  for (const item of items) {
    if (left-- <= 0) return;
    yield item;
  }
}
