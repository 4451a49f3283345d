import { createHash } from "node:crypto";
import { openHarborEnvironment } from "../../harbor/environment/environment.js";
import { connect } from "../../runtime/client/connect.js";
import type { GenericEnvironment } from "../../runtime/client/types.js";
import { OpenEnvError, UsageError } from "../../support/errors.js";
import { isObject } from "../../support/json.js";
import { plural } from "../../support/text.js";
import type { Settings } from "../settings.js";
import type { Target } from "./target.js";

/** A Harbor task, or a folder of them, played in order. Every episode has a new sandbox. */
export async function harborTarget(folder: string, settings: Settings): Promise<Target> {
  const { sandbox: provider, createsPerSec = 0, build, signal, onProgress } = settings;
  const flag = settings.env ? "--env" : settings.split !== undefined && "--split";
  if (flag) throw new UsageError(`${flag} does not apply to Harbor tasks.`, `Leave out ${flag}.`);
  const pool = { createsPerSecond: createsPerSec };
  const tasks = await openHarborEnvironment(folder, { provider, pool, build, signal, onProgress });
  const { taskIds } = tasks;
  // Adding a task would change which one each episode plays.
  const digest = createHash("sha256").update(taskIds.join("\0")).digest("hex").slice(0, 12);
  return {
    label: folder,
    identity: `${plural(taskIds.length, "Harbor task")}, ${digest}`,
    tasks: async () => ({ count: taskIds.length, at: (index) => ({ task_id: taskIds[index] }) }),
    async open(signal) {
      const client = await connect(tasks.environment as GenericEnvironment, { signal, timeoutMs: 0 });
      return { client, [Symbol.asyncDispose]: client.close };
    },
    attemptOf({ metadata }) {
      const attempt = isObject(metadata?.sandbox) ? tasks.attemptIn(String(metadata.sandbox.id)) : undefined;
      if (!attempt) throw new OpenEnvError("The task's sandbox is gone.");
      return attempt;
    },
    [Symbol.asyncDispose]: tasks.close,
  };
}
