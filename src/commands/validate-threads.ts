import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { installedPath } from "../support/installation.js";
import type { Validation } from "../validation/report.js";
import { type RunRecord, validationOf } from "../validation/run-artifacts.js";
import type { ValidateOptions } from "../validation/validate.js";

/** A thread takes about as long to warm up as this many packages take. */
const TARGETS_PER_THREAD = 100;

export interface ThreadWork {
  targets: string[];
  options: ValidateOptions;
  /** Shared memory with a place for each target, which whoever takes the target sets to 1. */
  taken: Int32Array;
}

/** Without a record, the target is handed back. */
export type ThreadAnswer = { index: number; record: RunRecord | undefined };

export interface Threads extends AsyncDisposable {
  /** A thread's result, or undefined if the caller is to validate the target itself. */
  resultFor(target: string): Promise<Validation | undefined>;
}

/** Starts threads that validate from the end of a long list, while the caller works from its start. */
export function startThreads(targets: string[], options: ValidateOptions, jobs: number, signal: AbortSignal): Threads {
  const count = Math.min(jobs, availableParallelism(), Math.floor(targets.length / TARGETS_PER_THREAD)) - 1;
  const taken = new Int32Array(new SharedArrayBuffer(4 * targets.length));
  const indexes = new Map(targets.map((target, index) => [target, index]));
  const answer: ((record: RunRecord | undefined) => void)[] = [];
  const records = targets.map(() => new Promise<RunRecord | undefined>((resolve) => answer.push(resolve)));
  const handAllBack = (): void => {
    for (const handBack of answer) handBack(undefined);
  };
  signal.addEventListener("abort", handAllBack);

  const starter = `require(${JSON.stringify(installedPath("dist", "start.cjs"))}).requireModule("./validate-thread.js")`;
  const workerData: ThreadWork = { targets, options, taken };
  const workers = Array.from({ length: count }, () =>
    new Worker(starter, { eval: true, argv: ["validate"], workerData })
      .on("message", ({ index, record }: ThreadAnswer) => answer[index]?.(record))
      // Nobody knows which target a broken thread held.
      .on("error", handAllBack),
  );
  return {
    async resultFor(target) {
      const index = indexes.get(target);
      if (index === undefined || Atomics.exchange(taken, index, 1) === 0) return undefined;
      const record = await records[index];
      return record && validationOf(record);
    },
    async [Symbol.asyncDispose]() {
      signal.removeEventListener("abort", handAllBack);
      await Promise.all(workers.map((worker) => worker.terminate()));
    },
  };
}
