import { createHash } from "node:crypto";
import { type ListFileEntry, listFiles } from "@huggingface/hub";
import { foldersAbove } from "../package/files/paths.js";
import type { Hub, Repo } from "./hub.js";
import { type OutgoingFile, readChunks } from "./outgoing.js";

export interface Changes {
  upload: OutgoingFile[];
  remove: string[];
  /** Files of the repository that are neither ours nor to be removed. */
  kept: string[];
}

/** The Hub maintains this file. Without it, large files would be checked out as pointers. */
const HUB_OWNED = ".gitattributes";

/** Matches paths by a shell pattern in which `*` also crosses `/`. A final `/` means all that a folder holds. */
export function globMatcher(glob: string): (path: string) => boolean {
  const source = glob
    .replace(/^\.?\//, "")
    .replace(/\/$/, "/*")
    .replace(/(?<=^|\/)\*\*\/|\*+|\[!?[^\]]+\]|[^\w\s/-]/gu, (piece) => {
      if (piece === "**/") return "(?:.*/)?";
      if (piece.startsWith("*")) return ".*";
      if (piece.length > 2) return piece.replace(/[\\^]/g, "\\$&").replace(/^\[!/, "[^");
      return piece === "?" ? "." : piece.replace(/[$()+.[\\\]^{|}]/, "\\$&");
    });
  try {
    const pattern = new RegExp(`^${source}$`, "su");
    return (path) => pattern.test(path);
  } catch {
    // A range that runs backwards, such as [z-a], holds nothing.
    return () => false;
  }
}

/** The id that LFS gives a file's content, or that git does with one of its two hashes. */
export async function contentId(
  file: OutgoingFile,
  kind: "lfs" | "sha1" | "sha256",
  signal: AbortSignal | undefined,
): Promise<string> {
  const hash = kind === "lfs" ? createHash("sha256") : createHash(kind).update(`blob ${file.size}\0`);
  await readChunks(file, (chunk) => hash.update(chunk), signal);
  return hash.digest("hex");
}

/** What a commit on top of `revision` has to hold, for the repository to have these files. */
export async function changesSince(
  hub: Hub,
  repo: Repo,
  revision: string,
  files: OutgoingFile[],
  deleteGlobs: string[] = [],
): Promise<Changes> {
  const remote = new Map<string, ListFileEntry>();
  await hub.attempt(`list the files of ${repo.name}`, async () => {
    for await (const entry of listFiles({ ...hub.access(), repo, revision, recursive: true })) {
      if (entry.type === "file") remote.set(entry.path, entry);
    }
  });

  const upload: OutgoingFile[] = [];
  for (const file of files) {
    const { lfs, oid, size } = remote.get(file.path) ?? {};
    const kind = lfs ? "lfs" : oid?.length === 64 ? "sha256" : "sha1";
    const isSame =
      (lfs?.size ?? size) === file.size && (lfs?.oid ?? oid) === (await contentId(file, kind, hub.work.signal));
    if (!isSame) upload.push(file);
    remote.delete(file.path);
  }
  remote.delete(HUB_OWNED);

  // A file that became a folder, or the reverse, has to make way.
  const newFiles = new Set(upload.map(({ path }) => path));
  const newFolders = new Set([...newFiles].flatMap(foldersAbove));
  const isInTheWay = (path: string): boolean =>
    newFolders.has(path) || foldersAbove(path).some((folder) => newFiles.has(folder));
  const tests = [isInTheWay, ...deleteGlobs.map(globMatcher)];
  const changes: Changes = { upload, remove: [], kept: [] };
  for (const path of remote.keys()) changes[tests.some((test) => test(path)) ? "remove" : "kept"].push(path);
  return changes;
}
