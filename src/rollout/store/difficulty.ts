import { DIFFICULTY } from "../../play/stored-run/format.js";
import type { TaskResult } from "../../play/stored-run/task-results.js";
import { DIFFICULTIES } from "../../play/stored-run/task-results.js";
import type { TaskEntry } from "../../play/task-file.js";
import { taskFileText } from "../../play/task-file.js";
import type { JsonObject } from "../../support/json.js";
import type { Redactor } from "../../support/redact.js";
import type { Settings } from "../settings.js";
import type { RunFolder } from "./run-folder.js";

function lineOf({ task, name, groups, passRate, meanReward, difficulty }: TaskResult, options: JsonObject): TaskEntry {
  const episodes = groups.flat().length;
  return { task: { ...options, ...task }, name, difficulty, episodes, pass_rate: passRate, mean_reward: meanReward };
}

/** Writes each task's figures, and a task file for each kind of task. */
export async function storeDifficulty(
  folder: RunFolder,
  results: TaskResult[],
  settings: Settings,
  redact: Redactor,
): Promise<void> {
  const options = { dataset_config: settings.datasetConfig, ...settings.resetOptions };
  const entries = redact(results.filter(({ task }) => task).map((result) => lineOf(result, options)));
  await folder.write(`${DIFFICULTY}/all.jsonl`, taskFileText(entries));
  for (const kind of DIFFICULTIES) {
    await folder.write(
      `${DIFFICULTY}/${kind}.jsonl`,
      taskFileText(entries.filter(({ difficulty }) => difficulty === kind)),
    );
  }
}
