import { accessSync, constants, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { kindOf } from "../../package/files/read.js";
import { TASK_FILE } from "../../package/harbor/task.js";
import { readPackage } from "../../package/read.js";
import { OpenEnvError, UsageError } from "../../support/errors.js";
import { formatFinding } from "../../support/finding.js";
import type { WorkOptions } from "../../support/progress.js";
import { runnableTask, type TaskPackage } from "../launch.js";

export interface ServedTask {
  /** The name of its folder. */
  task_id: string;
  instruction: string;
  pkg: TaskPackage;
}

/** A folder of tasks may also hold what cannot be read, such as `lost+found` or a link that loops. */
function isFolder(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.X_OK);
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

const isTask = (path: string): boolean => isFolder(path) && kindOf(realpathSync(path), TASK_FILE) === "file";

/** The folder itself if it is a Harbor task, or else the tasks directly in it, by name. */
export function taskFoldersIn(folder: string): string[] {
  if (!isFolder(folder)) return [];
  if (isTask(folder)) return [resolve(folder)];
  return readdirSync(folder)
    .sort()
    .map((name) => resolve(join(folder, name)))
    .filter(isTask);
}

async function readTask(folder: string): Promise<ServedTask> {
  const pkg = await readPackage(folder);
  if (pkg.problems.length > 0) {
    throw new OpenEnvError(pkg.problems.map(formatFinding).join("\n"), { fix: pkg.problems[0]?.fix });
  }
  const runnable = runnableTask(pkg);
  return { task_id: basename(folder), instruction: runnable.task.instruction, pkg: runnable };
}

/** Of many tasks, those that cannot run are left out with a warning. */
export async function readTasks(folder: string, { onProgress }: WorkOptions): Promise<[ServedTask, ...ServedTask[]]> {
  const folders = taskFoldersIn(folder);
  const tasks: ServedTask[] = [];
  for (const one of folders) {
    try {
      tasks.push(await readTask(one));
    } catch (error) {
      if (folders.length === 1 || !(error instanceof OpenEnvError)) throw error;
      onProgress?.({ kind: "warning", text: `${basename(one)} is left out: ${error.message}` });
    }
  }
  const [first, ...others] = tasks;
  if (first) return [first, ...others];
  throw new UsageError(
    `${folder} holds no Harbor task that can run.`,
    `Name a folder with a ${TASK_FILE}, or the one above several.`,
  );
}
