import { setTimeout as sleep } from "node:timers/promises";
import { LONGEST_TIMER_MS } from "../runtime/values.js";
import { StartFailed, StartTimedOut } from "../support/faults.js";
import { slowdown } from "../support/load.js";
import { lastLines } from "../support/text.js";
import type { ExitStatus, Sandbox } from "./provider.js";

export interface HealthOptions {
  /** A server that has no such route counts as started too. */
  mayLackRoute?: boolean | undefined;
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

const LOG_LINES = 20;
const EXIT_POLL_MS = 250;
/** A 404 for this long means that there is no such route. */
const NO_ROUTE_MS = 10_000;
const MAX_STRETCH = 4;
const EXIT_NOTICE_MS = 2000;

async function healthStatus(url: string, signal: AbortSignal): Promise<number | undefined> {
  const { get } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  return new Promise((resolve) => {
    get(`${url}/health`, { agent: false, signal, timeout: 5000 }, (response) => {
      resolve(response.statusCode);
      response.destroy();
    })
      .on("timeout", function (this: { destroy(): void }) {
        this.destroy();
      })
      .on("error", () => resolve(undefined));
  });
}

/** For a command that has just failed: a stopping container ends its commands before the engine lists it as stopped. */
export async function settledExitStatus(sandbox: Sandbox): Promise<ExitStatus | undefined> {
  const deadline = Date.now() + EXIT_NOTICE_MS * slowdown();
  let status = await sandbox.exitStatus();
  while (!status && Date.now() < deadline) status = await sleep(EXIT_POLL_MS).then(() => sandbox.exitStatus());
  return status;
}

/** Says how a sandbox's main process ended, with the end of its log; undefined while it runs. */
export async function describeExit(sandbox: Sandbox, when: string): Promise<StartFailed | undefined> {
  const status = await sandbox.exitStatus();
  if (!status) return undefined;
  const log = lastLines(await sandbox.logs(), LOG_LINES);
  return status.outOfMemory
    ? new StartFailed(`The server ran out of memory ${when}.`, { log, fix: "Raise resources.memory_mb, or use less." })
    : new StartFailed(`The server exited with code ${status.exitCode} ${when}.`, {
        log,
        fix: /read-?only|permission denied|unable to open database file|EROFS|EACCES/i.test(log)
          ? "The server runs as an unprivileged user on a read-only root: make its files readable by all, and write only to /tmp."
          : "Fix what its log shows; the start command must keep the server in the foreground.",
      });
}

/** The status that `/health` last gave, once it is 200 or the time is up. Throws `StartFailed` if the server exits. */
async function pollHealth(
  sandbox: Sandbox,
  timeoutMs: number,
  { signal, mayLackRoute }: HealthOptions,
): Promise<number | undefined> {
  if (!sandbox.url) throw new Error("A sandbox without a port has no health to wait for.");
  const started = Date.now();
  const deadline = AbortSignal.timeout(Math.min(Math.ceil(timeoutMs), LONGEST_TIMER_MS));
  const stop = signal ? AbortSignal.any([signal, deadline]) : deadline;
  let status: number | undefined;
  let [exitPolledAt, missingSince] = [started, started];
  while (!deadline.aborted) {
    status = (await healthStatus(sandbox.url, stop)) ?? status;
    signal?.throwIfAborted();
    if (status !== 404) missingSince = Date.now();
    if (status === 200 || (status === 404 && (mayLackRoute || Date.now() - missingSince > NO_ROUTE_MS))) break;
    if (Date.now() - exitPolledAt >= EXIT_POLL_MS) {
      const exit = await describeExit(sandbox, "before it answered");
      if (exit) throw exit;
      exitPolledAt = Date.now();
    }
    // Quick servers are noticed at once, and slow ones are not hammered.
    await sleep(Math.min(15 + (Date.now() - started) / 20, 500));
  }
  return status;
}

/** Whether the sandbox is hard at work, yet has had less CPU time than its limit: the machine is slow, not it. */
async function isStarved(sandbox: Sandbox, timeoutMs: number): Promise<boolean> {
  const before = (await sandbox.usage?.())?.cpuSeconds;
  if (before === undefined || before * 1000 >= timeoutMs) return false;
  await sleep(500);
  return ((await sandbox.usage?.())?.cpuSeconds ?? 0) - before > 0.02;
}

/** Waits until `GET /health` answers 200. Throws `StartFailed` as soon as the server exits, or when time is up. */
export async function waitUntilHealthy(sandbox: Sandbox, options: HealthOptions = {}): Promise<void> {
  const { timeoutMs = 30_000, mayLackRoute } = options;
  let status = await pollHealth(sandbox, timeoutMs, options);
  let waitedMs = timeoutMs;
  while (status === undefined && waitedMs < timeoutMs * MAX_STRETCH && (await isStarved(sandbox, timeoutMs))) {
    status = await pollHealth(sandbox, timeoutMs / 2, options);
    waitedMs += timeoutMs / 2;
  }
  if (status === 200 || (status === 404 && mayLackRoute)) return;
  const log = lastLines(await sandbox.logs(), LOG_LINES);
  if (status === undefined) {
    const fix = "Listen on 0.0.0.0, not on 127.0.0.1, and on the port that the package declares.";
    throw new StartTimedOut(`The server did not answer GET /health within ${waitedMs / 1000} s.`, { log, fix });
  }
  const fix = 'Serve GET /health with status 200 and {"status": "healthy"}.';
  throw new StartFailed(`The server is alive, but keeps answering GET /health with ${status}.`, { log, fix });
}
