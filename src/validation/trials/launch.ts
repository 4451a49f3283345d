import {
  obstaclesOf,
  prepareTask,
  runnableTask,
  type TaskPackage,
  taskSpec,
  verifierPackage,
} from "../../harbor/launch.js";
import type { Sandbox, SandboxSpec } from "../../sandbox/provider.js";
import { type CheckContext, CheckEnded, perRun, skip } from "../check.js";
import { buildImage, builtImage } from "../evidence/built-image.js";
import { requireStartable, startSandbox } from "../evidence/server.js";

/** The package as a task that can run here. Skips the check otherwise, naming each obstacle. */
export function taskOf(context: CheckContext): TaskPackage {
  requireStartable(context);
  const obstacles = obstaclesOf(context.package, context.env);
  if (obstacles.length > 0) throw new CheckEnded({ status: "skip", findings: obstacles, measured: {} });
  return runnableTask(context.package, context.env);
}

/** The launch that the task declares. */
export async function declaredTaskLaunch(context: CheckContext): Promise<SandboxSpec> {
  const task = taskOf(context);
  if (!(await context.provider()).features.has("image")) {
    throw new CheckEnded(skip("A Harbor task runs only in a container.", "Run with --sandbox docker."));
  }
  return taskSpec(task, await builtImage(context));
}

/** A fresh sandbox as an agent would find it, as declared but for `changes`. It ends with the run at the latest. */
export async function launchTask(context: CheckContext, changes: Partial<SandboxSpec> = {}): Promise<Sandbox> {
  const sandbox = await startSandbox(context, { ...(await declaredTaskLaunch(context)), ...changes });
  await prepareTask(sandbox, taskOf(context), context);
  return sandbox;
}

const verifierImage = perRun((context) => {
  const separate = verifierPackage(taskOf(context));
  return separate?.task.separate?.image ? buildImage(context, separate) : builtImage(context);
});

/** A fresh sandbox for a separate verifier. */
export async function launchVerifier(context: CheckContext, separate: TaskPackage): Promise<Sandbox> {
  const sandbox = await startSandbox(context, taskSpec(separate, await verifierImage(context)));
  await prepareTask(sandbox, separate, context);
  return sandbox;
}

/** A sandbox that checks only look at, so that it stays as an agent would find it. */
export const untouchedTask = perRun((context) => launchTask(context));
