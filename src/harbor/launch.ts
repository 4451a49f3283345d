import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readTaskFolder, type TaskFile } from "../package/harbor/folder.js";
import { withValues } from "../package/harbor/running.js";
import type { HarborTask, TaskHealthcheck, TaskVariables } from "../package/harbor/task.js";
import type { Package } from "../package/package.js";
import type { ExecOptions, ExecResult, Sandbox, SandboxFile, SandboxSpec } from "../sandbox/provider.js";
import { StartFailed, UnsupportedSpec } from "../support/faults.js";
import { type Finding, formatFinding } from "../support/finding.js";
import type { WorkOptions } from "../support/progress.js";
import { lastLines } from "../support/text.js";

export type TaskPackage = Package & { task: HarborTask };

const LOG_FOLDERS = "/logs/agent /logs/verifier /logs/artifacts";
const SETUP_TIMEOUT_MS = 120_000;

/** What keeps a task from running, once it is given these variables. */
export const obstaclesOf = ({ task }: Package, given: Record<string, string>): Finding[] =>
  (task?.obstacles ?? []).filter(({ data }) => !data?.variable || !Object.hasOwn(given, String(data.variable)));

/** The task with its variables filled in. Throws `UnsupportedSpec`, naming each obstacle, unless we can run it. */
export function runnableTask(pkg: Package, given: Record<string, string> = {}): TaskPackage {
  if (!pkg.task) throw new UnsupportedSpec("The package is not a Harbor task.");
  const obstacles = obstaclesOf(pkg, given);
  if (obstacles.length > 0)
    throw new UnsupportedSpec(obstacles.map(formatFinding).join("\n"), { fix: obstacles[0]?.fix });
  const filled = <T extends TaskVariables>(part: T): T => ({ ...part, env: withValues(part.envAsWritten, given) });
  const { agent, verifier, separate } = pkg.task;
  const parts = { agent: filled(agent), verifier: filled(verifier), separate: separate && filled(separate) };
  return { ...pkg, task: { ...filled(pkg.task), ...parts } };
}

/** The container of a separate verifier, described as a task of its own. Undefined if the verifier shares the agent's. */
export function verifierPackage(pkg: TaskPackage): TaskPackage | undefined {
  const { task, manifest, imageSource } = pkg;
  if (!task.separate) return undefined;
  const { image, network, budgets, workdir, env, healthcheck } = task.separate;
  const resources = { ...manifest.resources, ...Object.fromEntries(budgets.map(({ field, value }) => [field, value])) };
  return {
    ...pkg,
    imageSource: image ?? imageSource,
    manifest: { ...manifest, network, resources },
    task: { ...task, workdir, env, healthcheck, copiesEnvironment: task.copiesEnvironment && !image },
  };
}

/** An idle sandbox, as Harbor launches it. */
export function taskSpec({ manifest, task }: TaskPackage, image: string): SandboxSpec {
  const { cpu, memory_mb, disk_mb, gpus } = manifest.resources;
  return {
    image,
    profile: "task",
    resources: { cpu, memoryMb: memory_mb, diskMb: disk_mb, gpus },
    network: { mode: manifest.network.mode, allowedHosts: manifest.network.allowed_hosts },
    env: task.env,
    args: ["sh", "-c", "sleep infinity"],
  };
}

/** Runs a command line in the task's working directory: by bash as in Harbor, or by `sh` where there is none. */
export function runInTask(
  sandbox: Sandbox,
  task: HarborTask,
  line: string,
  options?: ExecOptions,
): Promise<ExecResult> {
  const shell = 'command -v bash >/dev/null 2>&1 && exec bash -c "$1"; exec sh -c "$1"';
  return sandbox.exec(["sh", "-c", shell, "sh", line], { workdir: task.workdir, ...options });
}

export const placedAt = (folder: string, files: TaskFile[]): SandboxFile[] =>
  files.map((file) => ({ ...file, path: posix.join(folder, file.path) }));

/** Makes the folders that Harbor provides, and returns the working directory. */
async function prepare(sandbox: Sandbox, { workdir }: HarborTask, signal?: AbortSignal): Promise<string> {
  const script = `mkdir -p ${LOG_FOLDERS} "\${1:-.}" && chmod 777 ${LOG_FOLDERS} && cd "\${1:-.}" && pwd`;
  const run = sandbox.exec(["sh", "-c", script, "sh", workdir ?? ""], {
    user: "0",
    timeoutMs: SETUP_TIMEOUT_MS,
    signal,
  });
  const result = await run.catch((error: unknown) => ({ error }));
  if ("exitCode" in result && result.exitCode === 0) return result.stdout.trim();
  const exit = await sandbox.exitStatus();
  if (exit) {
    throw new StartFailed(`The task's container exited with code ${exit.exitCode} as it started.`, {
      log: lastLines(await sandbox.logs(), 20),
      fix: 'The image needs `sh` and `sleep`, and an ENTRYPOINT must end by running its arguments: exec "$@".',
    });
  }
  if ("error" in result) throw result.error;
  throw new StartFailed("The task's log folders could not be made.", {
    log: lastLines(result.stdout + result.stderr, 20),
    fix: "The image needs `sh`, `mkdir` and `chmod`.",
  });
}

async function awaitHealth(sandbox: Sandbox, task: HarborTask, check: TaskHealthcheck, signal?: AbortSignal) {
  const graceEnds = Date.now() + check.start_period_sec * 1000;
  for (let failures = 0; ; ) {
    const isStarting = Date.now() < graceEnds;
    const result = await runInTask(sandbox, task, check.command, { timeoutMs: check.timeout_sec * 1000, signal });
    if (result.exitCode === 0) return;
    if (!isStarting && ++failures >= check.retries) {
      throw new StartFailed(`The task's health check failed ${failures} times in a row: ${check.command}`, {
        log: lastLines(result.stdout + result.stderr, 20),
        fix: "Fix [environment.healthcheck], or give it a longer start_period_sec.",
      });
    }
    await sleep((isStarting ? check.start_interval_sec : check.interval_sec) * 1000, undefined, { signal });
  }
}

/** Brings a new sandbox to where an agent can begin. It holds neither the solution nor the tests. */
export async function prepareTask(sandbox: Sandbox, { root, task }: TaskPackage, { signal }: WorkOptions = {}) {
  const workdir = await prepare(sandbox, task, signal);
  if (task.copiesEnvironment) await sandbox.upload(placedAt(workdir, readTaskFolder(root, "environment")));
  if (task.healthcheck) await awaitHealth(sandbox, task, task.healthcheck, signal);
}
