import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Leader } from "../process-tree.js";
import type { SandboxRecord } from "../provider.js";
import { cannotWrite, isOwnFolder, temporaryNames } from "../temporary-folder.js";

/** What another process needs to find a sandbox and end it. */
export interface ProcessRecord extends SandboxRecord {
  leaders: Leader[];
}

const FOLDER_NAME = /^openenv-[0-9a-f]{12}$/;

/** A sandbox's folder, which holds its record and its files. */
export const folderOf = (id: string): string => join(realpathSync.native(tmpdir()), id);

export function makeFolder(id: string): string {
  try {
    mkdirSync(folderOf(id), { mode: 0o700 });
    return folderOf(id);
  } catch (cause) {
    return cannotWrite(cause);
  }
}

export function saveRecord(record: ProcessRecord): void {
  const path = join(folderOf(record.id), "record.json");
  writeFileSync(`${path}.draft`, JSON.stringify(record));
  renameSync(`${path}.draft`, path);
}

export function readRecord(id: string): ProcessRecord | undefined {
  try {
    // A record names processes to kill, so another user's is never believed.
    if (!FOLDER_NAME.test(id) || !isOwnFolder(folderOf(id))) return undefined;
    const record = JSON.parse(readFileSync(join(folderOf(id), "record.json"), "utf8"));
    return { ...record, id, createdAt: new Date(record.createdAt) };
  } catch {
    return undefined;
  }
}

export const listRecords = (): ProcessRecord[] => temporaryNames().flatMap((name) => readRecord(name) ?? []);

export const removeFolder = (id: string): void => rmSync(folderOf(id), { recursive: true, force: true, maxRetries: 5 });
