import { closeSync, constants, fstatSync, openSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { codeOf, OpenEnvError } from "../support/errors.js";
import { type Finding, formatFinding } from "../support/finding.js";
import { type DecodedText, decodeText, formatBytes, UndecodableText } from "../support/text.js";

const MAX_TEXT_BYTES = 1024 * 1024;

/** A file of the package that is there but cannot be used. The package's fault. */
export class UnreadableFile extends OpenEnvError {
  constructor(readonly finding: Finding) {
    super(formatFinding(finding), { fix: finding.fix });
  }
}

export function isInside(root: string, path: string): boolean {
  const route = relative(root, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** The real path of a package's file or folder; undefined if there is none. `root` must be a real path. */
export function resolveInside(root: string, file: string): string | undefined {
  const leaves = (): UnreadableFile =>
    new UnreadableFile({
      at: { file },
      message: "leads out of the package",
      fix: "Keep the file inside the package's folder.",
    });
  const path = join(root, file);
  if (isAbsolute(file) || file.includes("\0") || !isInside(root, path)) throw leaves();
  let real: string;
  try {
    // Most files that are asked for do not exist, and an exception costs more than a look.
    if (!statSync(path, { throwIfNoEntry: false })) return undefined;
    real = realpathSync.native(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
  if (!isInside(root, real)) throw leaves();
  return real;
}

/** What a path in the package is; undefined if it is missing, special or outside. */
export function kindOf(root: string, file: string): "file" | "folder" | undefined {
  try {
    const path = resolveInside(root, file);
    const stats = path === undefined ? undefined : statSync(path);
    return stats?.isFile() ? "file" : stats?.isDirectory() ? "folder" : undefined;
  } catch (error) {
    if (error instanceof UnreadableFile) return undefined;
    throw error;
  }
}

/** A regular file's bytes; undefined if there is no such file. */
export function readBytes(root: string, file: string, maxBytes = MAX_TEXT_BYTES): Buffer | undefined {
  const path = resolveInside(root, file);
  if (path === undefined) return undefined;
  // Opening a named pipe would otherwise wait for a writer.
  const descriptor = openSync(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) {
      throw new UnreadableFile({ at: { file }, message: "is not a regular file", fix: "Replace it with a file." });
    }
    if (stats.size > maxBytes) {
      const message = `is ${formatBytes(stats.size)}, over the limit of ${formatBytes(maxBytes)}`;
      throw new UnreadableFile({ at: { file }, message, fix: "Move bulky data to a file of its own." });
    }
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A text file, however it was saved; undefined if there is no such file. */
export function readText(root: string, file: string, maxBytes = MAX_TEXT_BYTES): DecodedText | undefined {
  const bytes = readBytes(root, file, maxBytes);
  try {
    return bytes && decodeText(bytes);
  } catch (error) {
    if (!(error instanceof UndecodableText)) throw error;
    throw new UnreadableFile({ at: { file, line: error.line }, message: error.message, fix: "Save it as UTF-8." });
  }
}
