import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { isSecretFileName, secretIn } from "../../package/files/secret-files.js";
import { OpenEnvError } from "../../support/errors.js";
import type { SecretSighting } from "../../support/secrets.js";
import { fingerprint, fingerprintOf, holdsTimeStamps, withoutTimeStamps } from "./fingerprint.js";
import { type InstalledPackage, pnpmPackageAt, recordReaderFor } from "./package-records.js";
import { hasArchiveName, isInLibrary, isThirdParty } from "./paths.js";
import { forEachEntry } from "./tar-entries.js";

const MAX_ENTRIES = 1_000_000;
/** Larger files are only hashed as they stream by. */
const MAX_HELD_BYTES = 32 * 1024 * 1024;
const MAX_SEARCHED_BYTES = 2 * 1024 * 1024;

/** The image is there, but its contents cannot be examined. No fault of the package. */
export class UnreadableImage extends OpenEnvError {}

/** What the checks need to know of a file. Its content is not kept. */
export interface ImageFile {
  path: string;
  type: "file" | "folder" | "link" | "special";
  mode: number;
  size: number;
  /** A fingerprint of a file's content, time stamps aside; a link's target. */
  content: string;
  secret?: SecretSighting;
  archive?: true;
  packages?: InstalledPackage[];
  /** The `ID` that an `os-release` file gives. */
  distribution?: string | undefined;
}

export interface Layer {
  files: ImageFile[];
  /** Paths of lower layers that this one deletes, with all that is under them. */
  removed: string[];
  /** Folders whose contents in lower layers this one hides. */
  emptied: string[];
}

const ARCHIVE_START = /^(?:PK|7z|Rar!|BZh|.7zXZ|\(\xb5\/\xfd|.\x8b|!<arch>|\xed\xab\xee\xdb|.{257}ustar)/s;

async function examine(file: ImageFile, content: AsyncIterable<Buffer>): Promise<void> {
  const { path, size } = file;
  const readRecord = recordReaderFor(path);
  const searched = size <= MAX_SEARCHED_BYTES && (isSecretFileName(path) ? !isInLibrary(path) : !isThirdParty(path));
  const isRelease = path.endsWith("/os-release");
  const held = size <= MAX_HELD_BYTES && (searched || readRecord || isRelease || holdsTimeStamps(path));
  const digest = fingerprint();
  let start: Buffer | undefined;
  if (held) {
    start = await buffer(content);
    digest.add(withoutTimeStamps(path, start));
    const secret = searched && secretIn(path, start);
    if (secret) file.secret = secret;
    if (readRecord) file.packages = readRecord(start.toString(), path);
    if (isRelease) file.distribution = /^ID="?([\w.-]+)/m.exec(start.toString())?.[1];
  } else {
    for await (const chunk of content) {
      if (!start || start.length < 512) start = Buffer.concat([start ?? Buffer.alloc(0), chunk.subarray(0, 512)]);
      digest.add(chunk);
    }
  }
  file.content = digest.finish();
  if (hasArchiveName(path) && ARCHIVE_START.test(start?.toString("latin1", 0, 512) ?? "")) file.archive = true;
}

const absolute = (name: string): string => posix.join("/", name).replace(/(?<=.)\/$/, "");

const TYPES: Record<string, ImageFile["type"]> = { file: "file", link: "file", directory: "folder", symlink: "link" };

/** Reads an uncompressed layer in one pass. */
export async function readLayer(source: AsyncIterable<Uint8Array>): Promise<Layer> {
  const files = new Map<string, ImageFile>();
  const removed: string[] = [];
  const emptied: string[] = [];
  await forEachEntry(source, async (entry) => {
    const { name, type, mode = 0, size = 0, linkname } = entry.header;
    const path = absolute(name);
    const base = posix.basename(path);
    if (files.size + removed.length + emptied.length >= MAX_ENTRIES) {
      throw new UnreadableImage(`A layer of the image holds over ${MAX_ENTRIES} files, too many to examine.`, {
        fix: "Keep bulky data in fewer files.",
      });
    }
    if (base.startsWith(".wh.")) {
      if (base === ".wh..wh..opq") emptied.push(posix.dirname(path));
      else removed.push(posix.join(posix.dirname(path), base.slice(".wh.".length)));
      entry.resume();
      return;
    }
    const file: ImageFile = { path, type: TYPES[type ?? ""] ?? "special", mode: mode & 0o7777, size, content: "" };
    files.set(path, file);
    if (type === "file") return examine(file, entry);
    if (type === "symlink") file.content = linkname ?? "";
    if (type === "link") {
      const original = files.get(absolute(linkname ?? ""));
      const packages = recordReaderFor(path) && (original?.packages ?? pnpmPackageAt(path));
      Object.assign(file, { content: fingerprintOf(linkname ?? "") }, original, { path, packages });
    }
    entry.resume();
  });
  return { files: [...files.values()], removed, emptied };
}

/** The files that a container sees: the layers laid over each other, lowest first. */
export function flatten(layers: readonly Layer[]): Map<string, ImageFile> {
  const visible = new Map<string, ImageFile>();
  for (const { files, removed, emptied } of layers) {
    const replacedFolders = files.filter(({ path, type }) => type !== "folder" && visible.get(path)?.type === "folder");
    const cleared = new Set([...removed, ...emptied, ...replacedFolders.map(({ path }) => path)]);
    for (const path of removed) visible.delete(path);
    if (cleared.size > 0) for (const path of visible.keys()) if (isUnderAny(path, cleared)) visible.delete(path);
    for (const file of files) visible.set(file.path, file);
  }
  return visible;
}

function isUnderAny(path: string, folders: ReadonlySet<string>): boolean {
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
    if (folders.has(path.slice(0, end))) return true;
  }
  return folders.has("/");
}
