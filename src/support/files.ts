import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, statSync } from "node:fs";
import { chmod, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";

/** A failed write names no file, or only the draft. */
export const naming =
  (path: string) =>
  (error: unknown): never => {
    throw Object.assign(error as Error, { path });
  };

/** Replaces a file whole or not at all, keeping its mode and any link that leads to it. */
export async function writeFileAtomically(path: string, content: string | Uint8Array): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => undefined);
  // A device such as /dev/stdout cannot be replaced.
  if (existing && !existing.isFile()) return writeFile(path, content).catch(naming(path));
  const draft = `${target}.${randomBytes(4).toString("hex")}.tmp`;
  try {
    await writeFile(draft, content, { flag: "wx" });
    if (existing) await chmod(draft, existing.mode);
    await rename(draft, target);
  } catch (error) {
    naming(path)(error);
  } finally {
    await rm(draft, { force: true });
  }
}

/**
 * Makes a folder and those above it, and returns the first that it made. Node's own `recursive` never returns where
 * the system answers ENOENT for a folder whose parent exists, as under /proc.
 */
export function makeFolder(path: string, mode?: number): string | undefined {
  const parent = dirname(resolve(path));
  const firstMade = existsSync(parent) || parent === resolve(path) ? undefined : makeFolder(parent, mode);
  try {
    mkdirSync(path, { mode });
    return firstMade ?? resolve(path);
  } catch (error) {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw error;
    return firstMade;
  }
}
