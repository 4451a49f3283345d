import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Package } from "../../package/package.js";
import { readPlayable, undeclaredPackage } from "../../package/read.js";

/** What a run checks. */
export interface RunSubject extends AsyncDisposable {
  source: Package;
  /** It is an image or a server, and has no files to check. */
  isBare: boolean;
}

/** Reads a folder. An image or a running server becomes a package that declares nothing. */
export async function openSubject(target: string, given: Package | undefined, isServer: boolean): Promise<RunSubject> {
  const isBare =
    isServer || (!given && !existsSync(target) && (await import("../../play/open/names.js")).isImage(target));
  if (!isBare) return { source: given ?? (await readPlayable(target)), isBare, [Symbol.asyncDispose]: async () => {} };
  const root = await mkdtemp(join(tmpdir(), "openenv-bare-"));
  const source = await undeclaredPackage(root, target, {
    kind: "prebuilt",
    reference: target,
    at: { file: "openenv.yaml" },
  });
  return { source, isBare, [Symbol.asyncDispose]: () => rm(root, { recursive: true, force: true }) };
}
