import { UsageError } from "../../support/errors.js";

export interface TaskChoice {
  /** Values for the `${NAME}` of a `task.toml`. A task gets no other variable of yours. */
  env?: Record<string, string> | undefined;
  /** The entry of `reward.json` that counts, in place of each task's own choice. */
  rewardKey?: string | undefined;
  /** Only the tasks whose folders' names fit one of these, in which `*` stands for any text. */
  include?: string[] | undefined;
  /** None of the tasks whose folders' names fit one of these. */
  exclude?: string[] | undefined;
}

/** For a target that is no Harbor task. */
export function refuseTaskChoice({ env, rewardKey, include, exclude }: TaskChoice): void {
  const flags = { "--env": env, "--reward-key": rewardKey, "--include": include, "--exclude": exclude };
  const [flag] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (flag) throw new UsageError(`${flag} is for Harbor tasks.`, "Leave it out.");
}
