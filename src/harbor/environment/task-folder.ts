import { accessSync, constants, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { kindOf } from "../../package/files/read.js";
import { TASK_FILE } from "../../package/harbor/task.js";
import { readPackage } from "../../package/read.js";
import { OpenEnvError, UsageError } from "../../support/errors.js";
import { formatFinding } from "../../support/finding.js";
import type { WorkOptions } from "../../support/progress.js";
import { someOf } from "../../support/text.js";
import { fitsWildcard } from "../../support/wildcard.js";
import { runnableTask, type TaskPackage } from "../launch.js";
import type { TaskChoice } from "./task-choice.js";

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

async function readTask(folder: string, { env, rewardKey }: TaskChoice): Promise<ServedTask> {
  const pkg = await readPackage(folder);
  if (pkg.problems.length > 0) {
    throw new OpenEnvError(pkg.problems.map(formatFinding).join("\n"), { fix: pkg.problems[0]?.fix });
  }
  const runnable = runnableTask(pkg, env);
  const task = { ...runnable.task, rewardKey: rewardKey ?? runnable.task.rewardKey };
  return { task_id: basename(folder), instruction: task.instruction, pkg: { ...runnable, task } };
}

function chosenFolders(folder: string, { include = [], exclude = [] }: TaskChoice): string[] {
  const all = taskFoldersIn(folder);
  const fits = (patterns: string[], path: string): boolean => patterns.some((one) => fitsWildcard(one, basename(path)));
  const chosen = all.filter((path) => (include.length === 0 || fits(include, path)) && !fits(exclude, path));
  if (chosen.length > 0 || all.length === 0) return chosen;
  throw new UsageError(
    `--include and --exclude leave none of the tasks in ${folder}.`,
    `They are matched with the names ${someOf(all.map((path) => basename(path)))}.`,
  );
}

/** Of many tasks, those that cannot run are left out with a warning. */
export async function readTasks(
  folder: string,
  options: TaskChoice & WorkOptions,
): Promise<[ServedTask, ...ServedTask[]]> {
  const folders = chosenFolders(folder, options);
  const tasks: ServedTask[] = [];
  for (const one of folders) {
    try {
      tasks.push(await readTask(one, options));
    } catch (error) {
      if (folders.length === 1 || !(error instanceof OpenEnvError)) throw error;
      options.onProgress?.({ kind: "warning", text: `${basename(one)} is left out: ${error.message}` });
    }
  }
  const [first, ...others] = tasks;
  if (first) return [first, ...others];
  throw new UsageError(
    `${folder} holds no Harbor task that can run.`,
    `Name a folder with a ${TASK_FILE}, or the one above several.`,
  );
}
