import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { codeOf } from "../support/errors.js";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** Differs between two processes that had the same id. */
  started: string;
  /** It has ended, and its parent has yet to notice. */
  zombie: boolean;
}

function fromProc(pid: number): ProcessEntry[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The program's name comes in brackets and may hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, parent, group] = fields;
    return [{ pid, parent: Number(parent), group: Number(group), started: fields[19] ?? "", zombie: state === "Z" }];
  } catch {
    return [];
  }
}

function fromPs(selection: string[]): ProcessEntry[] {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart"].flatMap((column) => ["-o", `${column}=`]);
  const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
  const { stdout } = spawnSync("ps", [...selection, ...columns], { encoding: "utf8", env });
  return [...(stdout ?? "").matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.+)$/gm)].map(
    ([, pid, parent, group, state = "", started = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: started.replace(/\W/g, ""),
      zombie: state.startsWith("Z"),
    }),
  );
}

/** Every process of this machine. Empty on Windows. */
export function processTable(): ProcessEntry[] {
  if (process.platform === "win32") return [];
  if (process.platform !== "linux") return fromPs(["-A"]);
  return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? fromProc(Number(name)) : []));
}

function entryOf(pid: number): ProcessEntry | undefined {
  if (process.platform === "win32") return undefined;
  return (process.platform === "linux" ? fromProc(pid) : fromPs(["-p", String(pid)]))[0];
}

export const startMark = (pid: number): string | undefined => entryOf(pid)?.started;

/** Whether a process runs and, given its `startMark`, is still the same one. */
export function isRunning(pid: number, started?: string): boolean {
  const entry = entryOf(pid);
  if (entry) return !entry.zombie && (started === undefined || started === entry.started);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
