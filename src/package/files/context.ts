import { constants } from "node:fs";
import { chmod, copyFile, mkdir, stat, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { OpenEnvError } from "../../support/errors.js";

const COPIES_AT_ONCE = 16;

export type ContextEntry = { path: string; mode: number } & (
  | {
      type: "file";
      size: number;
      /** Takes the place of the file on disk. */
      content?: Buffer | undefined;
      /** With it, a file that changes after it was listed, and so after it was checked, is refused. */
      mtimeMs?: number | undefined;
    }
  | { type: "directory" }
  | { type: "symlink"; target: string }
);

/** All that a builder is given, besides the Dockerfile. */
export interface BuildContext {
  /** The real path of the context's folder. */
  folder: string;
  /** Relative to `folder`, with `/`; a folder comes before what it holds. */
  entries: ContextEntry[];
}

/** What a push builds, where that is not the package as it stands. */
export interface StagedBuild {
  /** The Dockerfile's text. */
  recipe: string;
  context: BuildContext;
}

export const changedMeanwhile = (path: string): OpenEnvError =>
  new OpenEnvError(`${path} changed while it was being read.`, { fix: "Stop what writes to it, and run this again." });

async function copyEntry(entry: ContextEntry, from: string, to: string): Promise<void> {
  if (entry.type === "symlink") await symlink(entry.target, to);
  if (entry.type !== "file") return;
  if (entry.content) await writeFile(to, entry.content);
  else await copyFile(from, to, constants.COPYFILE_FICLONE);
  await chmod(to, entry.mode);
  if (entry.mtimeMs !== undefined && (await stat(from)).mtimeMs !== entry.mtimeMs) throw changedMeanwhile(entry.path);
}

/** Copies a context into a new folder, so that the builder cannot read anything else. */
export async function copyContext({ folder, entries }: BuildContext, to: string, signal?: AbortSignal): Promise<void> {
  await mkdir(to);
  for (const { path, type, mode } of entries) {
    if (type !== "directory") continue;
    await mkdir(join(to, path));
    // We must be able to fill the folder, and to remove it later.
    await chmod(join(to, path), mode | 0o700);
  }
  for (let start = 0; start < entries.length; start += COPIES_AT_ONCE) {
    signal?.throwIfAborted();
    const copies = entries
      .slice(start, start + COPIES_AT_ONCE)
      .map((entry) => copyEntry(entry, join(folder, entry.path), join(to, entry.path)));
    for (const copy of await Promise.allSettled(copies)) if (copy.status === "rejected") throw copy.reason;
  }
}
