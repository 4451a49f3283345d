// What the Hub takes in one commit, and in one folder.

import { posix } from "node:path";
import { foldersAbove } from "../package/files/paths.js";
import type { Finding } from "../support/finding.js";
import type { Changes } from "./changes.js";
import { FileBlob, type OutgoingFile, totalBytes } from "./outgoing.js";

export const MAX_FOLDER_ENTRIES = 10_000;
/** The Hub gives a commit 60 s. Its own client sends up to the most; its manual calls the least safe. */
export const FILES_PER_COMMIT = { most: 1000, least: 100 };
/** The Hub takes text files up to this size inside the commit, which is built in memory as one string. */
const MAX_INLINE_FILE_BYTES = 10 * 1024 * 1024;
export const MAX_INLINE_BYTES = 200 * 1024 * 1024;

export function crowdedFolders(files: { path: string }[]): Finding[] {
  const counts = new Map<string, number>();
  for (const path of new Set(files.flatMap((file) => [...foldersAbove(file.path), file.path]))) {
    counts.set(posix.dirname(path), (counts.get(posix.dirname(path)) ?? 0) + 1);
  }
  return [...counts]
    .filter(([, count]) => count > MAX_FOLDER_ENTRIES)
    .map(([folder, count]) => ({
      at: { file: `${folder}/` },
      message: `holds ${count} entries, and the Hub takes ${MAX_FOLDER_ENTRIES} in a folder`,
      fix: "Spread the files over several folders, or pack them into an archive.",
    }));
}

/** The first of these files, as many as one commit can carry the text of. */
export async function fittingInline(files: OutgoingFile[]): Promise<OutgoingFile[]> {
  if (totalBytes(files) <= MAX_INLINE_BYTES) return files;
  let bytes = 0;
  for (const [index, file] of files.entries()) {
    const isInline =
      file.size <= MAX_INLINE_FILE_BYTES && !(await new FileBlob(file).slice(0, 512).text()).includes("\0");
    bytes += isInline ? file.size : 0;
    if (bytes > MAX_INLINE_BYTES) return files.slice(0, index);
  }
  return files;
}

/** What the next commit holds. The files at the root come last, since they are what refers to the others. */
export async function nextBatch({ upload, remove }: Changes, size: number): Promise<Changes> {
  const isAtRoot = ({ path }: OutgoingFile): number => Number(!path.includes("/"));
  const next = upload.toSorted((a, b) => isAtRoot(a) - isAtRoot(b)).slice(0, Math.max(size - remove.length, 0));
  return { remove: remove.slice(0, size), upload: await fittingInline(next), kept: [] };
}
