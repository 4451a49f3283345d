// What each thread of validate-threads.ts runs.
import { parentPort, workerData } from "node:worker_threads";
import { resolveTarget } from "../package/ready-made.js";
import type { RunRecord } from "../validation/run-artifacts.js";
import { recordRun, type ValidateOptions } from "../validation/validate.js";
import type { ThreadAnswer, ThreadWork } from "./validate-threads.js";

/** A target that is refused goes back to the main thread, which meets the same error and reports it. */
async function recordOf(target: string, options: ValidateOptions): Promise<RunRecord | undefined> {
  try {
    return await recordRun(resolveTarget(target), options);
  } catch {
    return undefined;
  }
}

async function work({ targets, options, taken }: ThreadWork): Promise<void> {
  for (const [index, target] of [...targets.entries()].reverse()) {
    if (Atomics.exchange(taken, index, 1) === 1) continue;
    parentPort?.postMessage({ index, record: await recordOf(target, options) } satisfies ThreadAnswer);
  }
}

void work(workerData);
