import { lstatSync, readdirSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ProviderUnavailable } from "../support/faults.js";
import { LABELS, ownerLabels, ownershipOf } from "./ownership.js";

// The owner is in the name, so that there is no moment at which a folder has none.
const OWNER = [LABELS.machine, LABELS.pid, LABELS.started];
const NAME = /^openenv-[a-z]+-(\w+)-(\d+)-(\w+)-\w{6}$/;

export interface TemporaryFolder extends AsyncDisposable {
  readonly path: string;
}

export const removeFolder = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 5 });

export function cannotWrite(cause: unknown): never {
  const fix = "Set TMPDIR to a folder with room.";
  throw new ProviderUnavailable(`Nothing can be written to ${tmpdir()}.`, { fix, cause });
}

/** `purpose` is one word in lower case. */
export async function temporaryFolder(purpose: string): Promise<TemporaryFolder> {
  const owner = OWNER.map((label) => ownerLabels()[label]).join("-");
  const path = await mkdtemp(join(tmpdir(), `openenv-${purpose}-${owner}-`)).catch(cannotWrite);
  return { path, [Symbol.asyncDispose]: () => removeFolder(path) };
}

/** Whether this is a folder of this user's, and not a link to one. */
export function isOwnFolder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** The names in the system's temporary folder. None if it cannot be read. */
export function temporaryNames(): string[] {
  try {
    return readdirSync(tmpdir());
  } catch {
    return [];
  }
}

/** The temporary folders of runs that were killed. */
export const abandonedFolders = (): string[] =>
  temporaryNames().flatMap((name) => {
    const owner = NAME.exec(name)?.slice(1);
    if (!owner) return [];
    const labels = Object.fromEntries(OWNER.map((label, index) => [label, owner[index] ?? ""]));
    const path = join(tmpdir(), name);
    return ownershipOf({ labels }) === "orphaned" && isOwnFolder(path) ? path : [];
  });
