import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning, processTable } from "./process-table.js";

/** A process that we started, best as the leader of its own group. `started` is its `startMark`. */
export interface Leader {
  pid: number;
  started: string | undefined;
}

export function signalQuietly(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** The leader's group and every descendant, in whatever group. Empty if its id has gone to another process. */
function familyOf({ pid, started }: Leader): number[] {
  const table = processTable().filter(({ zombie }) => !zombie);
  if (table.some((entry) => entry.pid === pid && entry.started !== started)) return [];
  const family = new Set(table.filter((entry) => entry.group === pid || entry.pid === pid).map((entry) => entry.pid));
  for (const member of family) {
    for (const entry of table) if (entry.parent === member || entry.group === member) family.add(entry.pid);
  }
  return [...family];
}

/** Sends the kill at once, so that it also works while this process exits. Returns those that it went to. */
export function killTreeNow(leader: Leader): number[] {
  if (process.platform === "win32") {
    spawnSync("taskkill", ["/pid", String(leader.pid), "/t", "/f"], { windowsHide: true });
    return [leader.pid];
  }
  // Stopped processes cannot fork, so the family is whole once a look finds nobody new.
  const stopped = new Set<number>();
  for (let known = -1; known !== stopped.size; ) {
    known = stopped.size;
    for (const pid of familyOf(leader)) if (!stopped.has(pid) && stopped.add(pid)) signalQuietly(pid, "SIGSTOP");
  }
  for (const pid of stopped) signalQuietly(pid, "SIGKILL");
  return [...stopped];
}

/** Kills a process and all that it started, and waits until they are gone. */
export async function killTree(leader: Leader): Promise<void> {
  const killed = killTreeNow(leader);
  for (let tries = 0; tries < 500 && killed.some((pid) => isRunning(pid)); tries++) await sleep(10);
}
