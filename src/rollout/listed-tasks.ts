import { createHash } from "node:crypto";
import { readTaskFile, type TaskEntry, taskKey } from "../play/task-file.js";
import { UsageError } from "../support/errors.js";
import type { WorkOptions } from "../support/progress.js";
import { plural } from "../support/text.js";
import type { TaskList } from "./schedule.js";

/** The tasks of `--tasks` that are played. */
export interface ListedTasks extends TaskList {
  /** How many others are marked as bad. */
  leftOut: number;
  /** Of the tasks and their order, and of nothing else in the file. */
  digest: string;
}

export async function listedTasks(path: string, { onProgress }: WorkOptions): Promise<ListedTasks> {
  const all = await readTaskFile(path);
  const entries = all.filter(({ status }) => status !== "bad");
  const leftOut = all.length - entries.length;
  if (entries.length === 0) {
    const problem = leftOut > 0 ? `Every task of ${path} is marked as bad.` : `${path} lists no tasks.`;
    throw new UsageError(problem, "Name a file with tasks to play.");
  }
  if (leftOut > 0) {
    onProgress?.({ kind: "note", text: `Leaving out ${plural(leftOut, "bad task")} of the ${all.length} in ${path}.` });
  }
  const hash = createHash("sha256");
  for (const { task } of entries) hash.update(taskKey(task));
  return {
    count: entries.length,
    at: (index) => (entries[index] as TaskEntry).task,
    nameAt: (index) => entries[index]?.name,
    leftOut,
    digest: hash.digest("hex"),
  };
}
