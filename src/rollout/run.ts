import { setMaxListeners } from "node:events";
import { OpenEnvError } from "../support/errors.js";
import { withProgress } from "../support/progress.js";
import { dropReason } from "./record.js";
import type { Referee } from "./referee.js";
import type { Assignment, Schedule } from "./schedule.js";
import type { Settings } from "./settings.js";
import type { RunFolder } from "./store/run-folder.js";

const TASK = "Playing episodes";
/** With this many failures in a row, the rest would only fail too. An evaluation goes on. */
const MAX_FAILURES_IN_A_ROW = 20;
const MAX_WARNINGS = 10;

export interface Run {
  referee: Referee;
  folder: RunFolder;
  schedule: Schedule;
  settings: Settings;
  redact(text: string): string;
}

function* pendingIn(schedule: Schedule, { outcomes }: RunFolder): Generator<Assignment> {
  for (let number = 0; number < schedule.total; number++) {
    const assignment = schedule.at(number);
    if (!outcomes.has(assignment.id)) yield assignment;
  }
}

/** Plays every episode that the folder lacks, several at a time. `stored` is how many it has. Returns how many it played. */
export async function playPending(
  { referee, folder, schedule, settings, redact }: Run,
  stored: number,
): Promise<number> {
  const { onProgress, eval: isEval, keepLosses } = settings;
  const stop = new AbortController();
  const signal = settings.signal ? AbortSignal.any([settings.signal, stop.signal]) : stop.signal;
  setMaxListeners(0, signal);
  const queue = pendingIn(schedule, folder);
  const tally = { played: 0, failed: 0 };
  let failuresInARow = 0;

  async function playOne(assignment: Assignment): Promise<void> {
    const { record, trace } = await referee.play(assignment, signal);
    const error = record.extra.error && redact(record.extra.error);
    if (error && ++tally.failed <= MAX_WARNINGS)
      onProgress?.({ kind: "warning", text: `${assignment.id} failed. ${error}` });
    failuresInARow = error ? failuresInARow + 1 : 0;
    // In training data a failure leaves no line, so the next run plays that episode again.
    if (isEval) await folder.store(record);
    else if (!error)
      await folder.store({ ...record, extra: { ...record.extra, dropped: dropReason(record, keepLosses) } }, trace);
    else if (failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      const fix = "Fix the cause and run the same command again: it goes on where it stopped.";
      throw new OpenEnvError(`${failuresInARow} episodes in a row failed. The last: ${error}`, { fix });
    }
    tally.played++;
    onProgress?.({ kind: "amount", task: TASK, done: stored + tally.played, total: schedule.total });
  }

  async function work(): Promise<void> {
    for (let next = queue.next(); !next.done && !signal.aborted; next = queue.next()) {
      await playOne(next.value).catch((error) => stop.abort(error));
    }
  }

  await withProgress(settings, TASK, async () => {
    onProgress?.({ kind: "amount", task: TASK, done: stored, total: schedule.total });
    await Promise.all(Array.from({ length: Math.min(settings.concurrency, schedule.total - stored) }, work));
    signal.throwIfAborted();
  });
  return tally.played;
}
