import type { Episode, Match, Player } from "../play/episode.js";
import { inOrder, play } from "../play/episode.js";
import type { Target } from "../play/target/target.js";
import type { Task } from "../play/tasks.js";
import { WireFault } from "../play/wire/fault.js";
import { slowdown } from "../support/load.js";
import type { WorkOptions } from "../support/progress.js";
import type { Detection, ProbeResult } from "./detection.js";
import type { EpisodeLog } from "./episode-log.js";

const EXTRA_SECONDS = 45;
const MAX_BREAKS = 6;
/** Work that will take longer than this gets a progress bar. */
const LONG_MS = 10_000;

export interface Budget extends WorkOptions {
  /** The most episodes that the search plays, unless its required sample is larger. */
  episodes?: number | undefined;
  /** Each episode costs money, or the server is somebody else's. */
  isRequiredOnly?: boolean | undefined;
  /** Sends no program, oversized text or broken JSON. */
  isGentle?: boolean | undefined;
  /** As `Date.now()`. It cuts even the required sample. */
  deadline?: number | undefined;
}

class CutShort extends Error {
  constructor(readonly by: NonNullable<ProbeResult["cutBy"]>) {
    super(by);
  }
}

/** Plays one probe's episodes, and keeps count of them against its budget. */
export class Runner {
  episodes = 0;
  readonly detections: Detection[] = [];
  readonly #tasks = new Set<string>();
  #breaks = 0;
  #extra = { episodes: 0, until: 0 };

  constructor(
    private readonly target: Target,
    readonly budget: Budget,
    private readonly log: EpisodeLog,
    /** Shown beside its progress. */
    private readonly title: string,
  ) {}

  async play(task: Task, player: Player, how: Pick<Match, "fresh" | "alone"> = {}): Promise<Episode> {
    this.budget.signal?.throwIfAborted();
    if (Date.now() > (this.budget.deadline ?? Infinity)) throw new CutShort("time-limit");
    if (this.#breaks >= MAX_BREAKS) throw new CutShort("broken-server");
    const episode = await play(this.target, { start: task.start, player, ...how });
    const { fault } = episode;
    // A hang costs far more time than a restart.
    if (fault instanceof WireFault) this.#breaks += fault.kind === "timeout" ? 3 : fault.exit ? 1 : 0;
    this.count(task);
    this.log.add(task, episode);
    return episode;
  }

  count({ name }: Pick<Task, "name">, episodes = 1): void {
    this.episodes += episodes;
    this.#tasks.add(name);
  }

  /** Begins what comes after the required sample: up to so many episodes in all, for a short time. */
  allowExtra(episodes: number, seconds = EXTRA_SECONDS): void {
    // Whoever names a number of episodes wants them played.
    const until = this.budget.episodes === undefined ? Date.now() + seconds * 1000 * slowdown() : Infinity;
    this.#extra = { episodes, until: Math.min(until, (this.budget.deadline ?? Infinity) - 5000) };
  }

  get isLate(): boolean {
    return Date.now() >= this.#extra.until;
  }

  get hasExtra(): boolean {
    return !this.budget.isRequiredOnly && this.episodes < this.#extra.episodes && !this.isLate;
  }

  /** The first `required` items, and those for which there is still extra budget when their turn comes. */
  *whileExtra<Item>(items: Iterable<Item>, required = 0): Generator<Item> {
    let taken = 0;
    for (const item of items) {
      if (taken++ >= required && !this.hasExtra) return;
      yield item;
    }
  }

  /** Does `work` for many items at once, and gives the results in order. `total` is their number, if that is known. */
  async *stream<Item, Result>(
    items: Iterable<Item>,
    work: (item: Item) => Promise<Result>,
    total?: number,
  ): AsyncGenerator<Result> {
    const { onProgress } = this.budget;
    const task = this.title;
    const began = Date.now();
    let [done, shownAt] = [0, 0];
    try {
      for await (const result of inOrder(this.target, items, work)) {
        yield result;
        const elapsed = Date.now() - began;
        const left = total ? (elapsed / ++done) * (total - done) : 0;
        if (!total || (shownAt ? Date.now() - shownAt < 200 : elapsed < LONG_MS / 5 || left < LONG_MS)) continue;
        if (!shownAt) onProgress?.({ kind: "start", task });
        shownAt = Date.now();
        onProgress?.({ kind: "amount", task, done, total });
        onProgress?.({ kind: "detail", task, text: `about ${Math.ceil(left / 1000)} s left` });
      }
    } finally {
      if (shownAt) onProgress?.({ kind: "end", task, ok: done === total });
    }
  }

  async map<Item, Result>(items: Iterable<Item>, work: (item: Item) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    for await (const result of this.stream(items, work, Array.isArray(items) ? items.length : undefined))
      results.push(result);
    return results;
  }

  /** Runs a probe. One that is cut short keeps what it has found. */
  async run(tasks_total: number | null, probe: () => Promise<void>): Promise<ProbeResult> {
    let cutBy: ProbeResult["cutBy"];
    try {
      await probe();
    } catch (error) {
      if (!(error instanceof CutShort)) throw error;
      cutBy = error.by;
    }
    const tasks_played = Math.min(this.#tasks.size, tasks_total ?? Infinity);
    return {
      detections: this.detections,
      coverage: { episodes: this.episodes, tasks_played, tasks_total, complete: !cutBy },
      cutBy,
    };
  }
}
