import type { OpenedTarget } from "../play/open/opened.js";
import { ServedTarget } from "../play/target/served.js";
import { readTaskApi } from "../play/target/task-api.js";
import { orFault, WireFault } from "../play/wire/fault.js";
import { UsageError } from "../support/errors.js";
import { someOf } from "../support/text.js";
import type { TaskList } from "./schedule.js";
import type { Settings } from "./settings.js";

async function tasksOfSplit({ played }: OpenedTarget, split: string): Promise<TaskList> {
  if (!(played instanceof ServedTarget))
    throw new UsageError("--split does not apply to Harbor tasks.", "Leave out --split.");
  const listed = await orFault(readTaskApi((path, body) => played.ask(path, body)));
  const groups = listed instanceof WireFault ? [] : listed.groups;
  const group = groups.find(({ name }) => name === split);
  if (group?.count) return group;
  const known = groups.length > 0 ? `Its splits are ${someOf(groups.map(({ name }) => name))}.` : "It has no task API.";
  throw new UsageError(
    `The environment lists no tasks for --split ${split}. ${known}`,
    "Name one of its splits, or leave the flag out to let the seed choose.",
  );
}

/** The tasks to play in order: a split's, those that the package declares, or Harbor's. Undefined if the seed chooses. */
export async function tasksToPlay(
  target: OpenedTarget,
  { split, resetOptions = {} }: Settings,
): Promise<TaskList | undefined> {
  if (split !== undefined) return tasksOfSplit(target, split);
  if (!target.attemptOf && !target.pkg?.options.tasks) return undefined;
  const [all] = (await target.played.tasks()).groups;
  // A task that the user has chosen by its reset options is not to be replaced by another.
  const chooses = (key: string): boolean => key in resetOptions || (key === "task_id" && "task_path" in resetOptions);
  return all && Object.keys(all.at(0)).some(chooses) ? undefined : all;
}
