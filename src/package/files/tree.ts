import { createHash, type Hash } from "node:crypto";
import {
  closeSync,
  createReadStream,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { formatBytes } from "../../support/text.js";
import type { Package } from "../package.js";
import { perPackage } from "../per-package.js";
import { isInside, UnreadableFile } from "./read.js";

const TREE_LIMITS = { entries: 100_000, depth: 64, bytes: 4 * 1024 ** 3 };

const NOT_SOURCE = new Set([".git", "__pycache__", ".venv", ".worktrees", "outputs", "node_modules"]);
const STREAM_FROM_BYTES = 1024 * 1024;

export interface SourceFile {
  /** Relative to the root, with `/`. */
  path: string;
  size: number;
  /** Set for a link, which stays inside the package. */
  linkTarget?: string;
}

/** JavaScript's own order differs where a surrogate pair meets a high character; that of UTF-8 bytes does not. */
function byCodePoint(a: string, b: string): number {
  if (/[\ud800-\udfff]/.test(a + b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : 1;
}

function linkLeadsInside(root: string, link: string): boolean {
  try {
    return isInside(root, realpathSync.native(link));
  } catch {
    return isInside(root, resolve(dirname(link), readlinkSync(link)));
  }
}

/** The package's own files, sorted by code point. Throws `UnreadableFile` for a link out of it, or past a limit. */
export function sourceFiles(root: string): SourceFile[] {
  const files: SourceFile[] = [];
  let [entries, bytes] = [0, 0];
  const refuse = (file: string, message: string, fix: string): never => {
    throw new UnreadableFile({ at: { file }, message, fix });
  };
  const tooBig = (file: string, limit: string): never =>
    refuse(
      file,
      `takes the package past the limit of ${limit}`,
      "Move what the environment does not need out of its folder, or into outputs/.",
    );

  function walk(folder: string, depth: number): void {
    const names = readdirSync(join(root, folder));
    // A virtual environment, whatever its name, is no source, and its links lead to the system's Python.
    if (folder && names.includes("pyvenv.cfg")) return;
    if (depth > TREE_LIMITS.depth) tooBig(folder, `${TREE_LIMITS.depth} levels of folders`);
    entries += names.length;
    if (entries > TREE_LIMITS.entries) tooBig(folder || ".", `${TREE_LIMITS.entries} files and folders`);
    for (const name of names) {
      if (NOT_SOURCE.has(name)) continue;
      const path = folder ? `${folder}/${name}` : name;
      const absolute = join(root, path);
      const stats =
        lstatSync(absolute, { throwIfNoEntry: false }) ??
        refuse(path, "cannot be found under the name that its folder lists", "Rename it, in UTF-8.");
      if (stats.isDirectory()) walk(path, depth + 1);
      else if (stats.isFile()) {
        bytes += stats.size;
        if (bytes > TREE_LIMITS.bytes) tooBig(path, formatBytes(TREE_LIMITS.bytes));
        files.push({ path, size: stats.size });
      } else if (!stats.isSymbolicLink()) refuse(path, "is a socket, pipe or device", "Remove it from the package.");
      else if (linkLeadsInside(root, absolute)) files.push({ path, size: 0, linkTarget: readlinkSync(absolute) });
      else
        refuse(
          path,
          "is a link that leads out of the package",
          "Copy what it points to into the package, or remove it.",
        );
    }
  }
  walk("", 0);
  return files.sort((a, b) => byCodePoint(a.path, b.path));
}

/** The files of one reading of a package. Throws as `sourceFiles` does. */
export const filesOf = perPackage(({ root }: Pick<Package, "root">): SourceFile[] => sourceFiles(root));

let smallFileBuffer: Buffer | undefined;

function hashSmallFile(hash: Hash, path: string): void {
  smallFileBuffer ??= Buffer.allocUnsafe(STREAM_FROM_BYTES);
  const descriptor = openSync(path, "r");
  try {
    for (let read = readSync(descriptor, smallFileBuffer); read > 0; read = readSync(descriptor, smallFileBuffer)) {
      hash.update(smallFileBuffer.subarray(0, read));
    }
  } finally {
    closeSync(descriptor);
  }
}

/** SHA-256 over each file's path and contents, as the reference computes it. A link counts as its target's name. */
export async function sourceDigest(root: string, signal?: AbortSignal, files = sourceFiles(root)): Promise<string> {
  const hash = createHash("sha256");
  for (const { path, size, linkTarget } of files) {
    hash.update(`${path}\0`);
    if (linkTarget !== undefined) hash.update(linkTarget);
    else if (size < STREAM_FROM_BYTES) hashSmallFile(hash, join(root, path));
    else
      for await (const chunk of createReadStream(join(root, path), { signal, highWaterMark: STREAM_FROM_BYTES }))
        hash.update(chunk);
    hash.update("\0");
  }
  return hash.digest("hex");
}
