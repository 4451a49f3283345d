import { setTimeout as sleep } from "node:timers/promises";
import { lastLines } from "../support/text.js";
import { StartFailed } from "./errors.js";
import type { Sandbox } from "./provider.js";

export interface HealthOptions {
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

const LOG_LINES = 20;
const EXIT_POLL_MS = 250;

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

/** Says how a sandbox's main process ended, with the end of its log; undefined while it runs. */
export async function describeExit(sandbox: Sandbox, when: string): Promise<StartFailed | undefined> {
  const status = await sandbox.exitStatus();
  if (!status) return undefined;
  const log = lastLines(await sandbox.logs(), LOG_LINES);
  return status.outOfMemory
    ? new StartFailed(`The server ran out of memory ${when}.`, { log, fix: "Raise resources.memory_mb, or use less." })
    : new StartFailed(`The server exited with code ${status.exitCode} ${when}.`, {
        log,
        fix: /read-only file system|permission denied|EROFS|EACCES/i.test(log)
          ? "The server runs as an unprivileged user on a read-only root: make its files readable by all, and write only to /tmp."
          : "Mend what its log shows; the start command must keep the server in the foreground.",
      });
}

/** Waits until `GET /health` answers 200. Throws `StartFailed` as soon as the server exits, or when time is up. */
export async function waitUntilHealthy(
  sandbox: Sandbox,
  { timeoutMs = 30_000, signal }: HealthOptions = {},
): Promise<void> {
  if (!sandbox.url) throw new Error("A sandbox without a port has no health to wait for.");
  const started = Date.now();
  const deadline = AbortSignal.timeout(timeoutMs);
  const stop = signal ? AbortSignal.any([signal, deadline]) : deadline;
  let lastStatus: number | undefined;
  let exitPolledAt = started;
  while (!deadline.aborted) {
    lastStatus = (await healthStatus(sandbox.url, stop)) ?? lastStatus;
    if (lastStatus === 200) return;
    signal?.throwIfAborted();
    if (Date.now() - exitPolledAt >= EXIT_POLL_MS) {
      const exit = await describeExit(sandbox, "before it answered");
      if (exit) throw exit;
      exitPolledAt = Date.now();
    }
    // Quick servers are noticed at once, and slow ones are not hammered.
    await sleep(Math.min(15 + (Date.now() - started) / 20, 500));
  }
  const log = lastLines(await sandbox.logs(), LOG_LINES);
  const seconds = timeoutMs / 1000;
  throw lastStatus === undefined
    ? new StartFailed(`The server did not answer GET /health within ${seconds} s.`, {
        log,
        fix: "Listen on 0.0.0.0, not on 127.0.0.1, and on the port that the package declares.",
      })
    : new StartFailed(`The server still answered GET /health with ${lastStatus} after ${seconds} s.`, {
        log,
        fix: 'Serve GET /health with status 200 and {"status": "healthy"}.',
      });
}
