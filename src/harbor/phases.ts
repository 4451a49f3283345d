import { readTaskFolder } from "../package/harbor/folder.js";
import type { TaskPhase } from "../package/harbor/task.js";
import type { Sandbox } from "../sandbox/provider.js";
import { messageOf } from "../support/errors.js";
import { UnsupportedSpec } from "../support/faults.js";
import type { WorkOptions } from "../support/progress.js";
import { placedAt, runInTask, type TaskPackage } from "./launch.js";
import { parseRewards, REWARD_JSON, REWARD_TEXT, type RewardReading } from "./rewards.js";

const MAX_OUTPUT_BYTES = 64 * 1024;
const MAX_REWARD_BYTES = 64 * 1024;

export interface ScriptRun {
  /** Null when the time ran out. */
  exitCode: number | null;
  /** The end of what it printed. */
  output: string;
}

export type Verification = ScriptRun & RewardReading;

async function runScript(
  sandbox: Sandbox,
  { task }: TaskPackage,
  script: string,
  log: string,
  { user, env, timeoutSeconds, signal }: TaskPhase & WorkOptions,
): Promise<ScriptRun> {
  // The output goes through a file, or a server that the script leaves running would hold the command open.
  const line = `(${script}) >${log} 2>&1; code=$?; tail -c ${MAX_OUTPUT_BYTES} ${log}; exit $code`;
  const timeoutMs = timeoutSeconds * 1000;
  const { exitCode, stdout, stderr } = await runInTask(sandbox, task, line, { user, env, timeoutMs, signal });
  return { exitCode, output: stdout + stderr };
}

/** Copies a folder of the task to the sandbox's root, with its script made executable or replaced. */
async function uploadScripts(sandbox: Sandbox, root: string, folder: string, script: string, replacement?: Buffer) {
  const files = readTaskFolder(root, folder);
  const content = replacement ?? files.find(({ path }) => path === script)?.content;
  const others = files.filter(({ path }) => path !== script);
  await sandbox.upload(placedAt(`/${folder}`, content ? [...others, { path: script, content, mode: 0o755 }] : others));
}

/** Runs `solution/solve.sh`, or another script in its place, as the agent. */
export async function runSolution(
  sandbox: Sandbox,
  pkg: TaskPackage,
  { script, signal }: WorkOptions & { script?: Buffer | undefined } = {},
): Promise<ScriptRun> {
  await uploadScripts(sandbox, pkg.root, "solution", "solve.sh", script);
  const env = { DEBIAN_FRONTEND: "noninteractive", ...pkg.task.agent.env };
  return runScript(sandbox, pkg, "/solution/solve.sh", "/logs/agent/oracle.txt", { ...pkg.task.agent, env, signal });
}

async function readRewards(sandbox: Sandbox, key: string | undefined): Promise<RewardReading> {
  const read = async (path: string) => (await sandbox.download(path, MAX_REWARD_BYTES))?.toString();
  try {
    const [json, text] = await Promise.all([read(REWARD_JSON), read(REWARD_TEXT)]);
    return parseRewards({ json, text }, key);
  } catch (error) {
    return { problem: `the reward cannot be read: ${messageOf(error)}`, fix: "Write it as a small, regular file." };
  }
}

/**
 * Scores the sandbox as it stands: removes any reward that is already there, copies the tests in, and runs them. As in
 * Harbor, their exit code does not count. `offline` takes the network away first, for good.
 */
export async function runVerifier(
  sandbox: Sandbox,
  pkg: TaskPackage,
  { offline, signal }: WorkOptions & { offline?: boolean | undefined } = {},
): Promise<Verification> {
  const { verifier, rewardKey } = pkg.task;
  if ((offline || verifier.isOffline) && pkg.manifest.network.mode !== "no-network") {
    if (!sandbox.cutNetwork) throw new UnsupportedSpec("This provider cannot take the network from a running sandbox.");
    await sandbox.cutNetwork();
  }
  const clear = "rm -rf /logs/verifier/reward.* && mkdir -p /logs/verifier && chmod 777 /logs/verifier";
  const [cleared] = await Promise.all([
    sandbox.exec(["sh", "-c", clear], { user: "0", timeoutMs: 60_000, signal }),
    uploadScripts(sandbox, pkg.root, "tests", "test.sh"),
  ]);
  if (cleared.exitCode !== 0) {
    const problem = "the reward files could not be cleared before the tests";
    return {
      exitCode: cleared.exitCode,
      output: cleared.stderr,
      problem,
      fix: "Leave /logs/verifier to the verifier.",
    };
  }
  const run = await runScript(sandbox, pkg, "/tests/test.sh", "/logs/verifier/test-stdout.txt", {
    ...verifier,
    signal,
  });
  if (run.exitCode !== null) return { ...run, ...(await readRewards(sandbox, rewardKey)) };
  const fix = "Make the tests quicker, or raise [verifier].timeout_sec.";
  return { ...run, problem: `the verifier did not end within ${verifier.timeoutSeconds} s`, fix };
}
