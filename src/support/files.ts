import { randomBytes } from "node:crypto";
import { chmod, realpath, rename, rm, stat, writeFile } from "node:fs/promises";

/** Replaces a file whole or not at all, keeping its mode and any link that leads to it. */
export async function writeFileAtomically(path: string, content: string | Uint8Array): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => undefined);
  // A device such as /dev/stdout cannot be replaced.
  if (existing && !existing.isFile()) return writeFile(path, content);
  const draft = `${target}.${randomBytes(4).toString("hex")}.tmp`;
  try {
    await writeFile(draft, content, { flag: "wx" });
    if (existing) await chmod(draft, existing.mode);
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
