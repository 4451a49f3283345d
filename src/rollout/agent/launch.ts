import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Attempt } from "../../harbor/environment/environment.js";
import { Tail } from "../../sandbox/output.js";
import { startMark } from "../../sandbox/process-table.js";
import { killTree, killTreeNow } from "../../sandbox/process-tree.js";
import type { ExecResult } from "../../sandbox/provider.js";
import { delay } from "../../support/async.js";
import { isOurSecret } from "../redaction.js";
import { tunnelInto } from "./tunnel.js";

/** How long a process that escaped the kill may hold the output open. */
const DRAIN_MS = 1000;
const KEY_VARIABLES = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OPENENV_MCP_TOKEN"];

export interface AgentLaunch {
  /** A shell command line. */
  command: string;
  /** Goes to its stdin. */
  prompt: string;
  proxyUrl: string;
  key: string;
  /** Anything else that it is told. */
  env: Record<string, string>;
  /** Hears what it printed. On this machine it does so even if the agent is ended. */
  onOutput(output: Pick<ExecResult, "stdout" | "stderr">): void;
  /** Ends it, and all that it started. The launch then throws the reason. */
  signal: AbortSignal;
}

function addressesAt(url: string, inherited: string | undefined): Record<string, string> {
  // An HTTP proxy of the user's would otherwise be sent the calls, key and all.
  const direct = ["127.0.0.1", inherited].filter(Boolean).join();
  return {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_BASE: `${url}/v1`,
    ANTHROPIC_BASE_URL: url,
    NO_PROXY: direct,
    no_proxy: direct,
  };
}

/** Runs the agent on this machine, in this folder. The episode's key takes the place of every key of ours. */
export async function runHere(launch: AgentLaunch): Promise<ExecResult> {
  const { command, prompt, proxyUrl, key, env, signal } = launch;
  signal.throwIfAborted();
  const child = spawn(command, {
    shell: true,
    detached: process.platform !== "win32",
    windowsHide: true,
    env: {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOurSecret(name))),
      ...Object.fromEntries(KEY_VARIABLES.map((name) => [name, key])),
      ...addressesAt(proxyUrl, process.env.no_proxy ?? process.env.NO_PROXY),
      OPENENV_MCP_URL: `${proxyUrl}/mcp`,
      ...env,
    },
  });
  await once(child, "spawn");
  const leader = { pid: child.pid as number, started: startMark(child.pid as number) };
  const killNow = (): void => void killTreeNow(leader);
  process.on("exit", killNow);
  const [stdout, stderr] = [new Tail(), new Tail()];
  child.stdout.on("data", stdout.add);
  child.stderr.on("data", stderr.add);
  const drained = new AbortController();
  child.on("close", () => drained.abort());
  // An agent need not read its stdin.
  child.stdin.on("error", () => {}).end(prompt);
  try {
    await once(child, "exit", { signal }).catch(() => {});
  } finally {
    await killTree(leader);
    process.off("exit", killNow);
    await delay(DRAIN_MS, drained.signal).catch(() => {});
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  }
  const output = { stdout: String(stdout), stderr: String(stderr) };
  launch.onOutput(output);
  signal.throwIfAborted();
  // As a shell reports a death by signal; null would mean that its time ran out.
  return { ...output, exitCode: child.exitCode ?? 128 };
}

/** The key comes first on stdin, since some providers put a command's variables on its command line. */
const IN_TASK = `IFS= read -r key; export ${KEY_VARIABLES.map((name) => `${name}="$key"`).join(" ")}
command -v bash >/dev/null 2>&1 && exec bash -c "$1"; exec sh -c "$1"`;

/** Runs the agent in a Harbor task's sandbox, as the task's agent user and within its time limit. */
export async function runInSandbox({ sandbox, pkg: { task } }: Attempt, launch: AgentLaunch): Promise<ExecResult> {
  const { command, prompt, proxyUrl, key, env, signal } = launch;
  using tunnel = await tunnelInto(sandbox, Number(new URL(proxyUrl).port), signal);
  const result = await sandbox.exec(["sh", "-c", IN_TASK, "sh", command], {
    user: task.agent.user,
    workdir: task.workdir,
    env: { ...addressesAt(tunnel.url, undefined), ...env },
    input: `${key}\n${prompt}`,
    timeoutMs: task.agent.timeoutSeconds * 1000,
    signal,
  });
  launch.onOutput(result);
  return result;
}
