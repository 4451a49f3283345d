import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync, realpathSync, type Stats } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { codeOf, OpenEnvError } from "../../support/errors.js";
import { type Finding, formatFinding } from "../../support/finding.js";
import { type DecodedText, decodeText, formatBytes, UndecodableText } from "../../support/text.js";

const MAX_TEXT_BYTES = 1024 * 1024;

/** A file of the package that is there but cannot be used. The package's fault. */
export class UnreadableFile extends OpenEnvError {
  readonly finding: Finding;

  constructor(finding: Finding) {
    super(formatFinding(finding), { fix: finding.fix });
    this.finding = { code: "file.unreadable", ...finding };
  }
}

/** What `read` gives, or what `instead` makes of the fault if a file cannot be used. */
export function unlessUnreadable<Read, Other>(read: () => Read, instead: (fault: Finding) => Other): Read | Other {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnreadableFile) return instead(error.finding);
    throw error;
  }
}

export function isInside(root: string, path: string): boolean {
  if (path.startsWith(root + sep) && !path.includes("..")) return true;
  const route = relative(root, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

function locate(root: string, file: string): { real: string; stats: Stats } | undefined {
  const leaves = (): UnreadableFile =>
    new UnreadableFile({
      at: { file },
      message: "leads out of the package",
      fix: "Keep the file inside the package's folder.",
    });
  const path = join(root, file);
  if (isAbsolute(file) || file.includes("\0") || !isInside(root, path)) throw leaves();
  try {
    // Most files that are asked for do not exist, and an exception costs more than a look.
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isSymbolicLink() && !/[\\/]/.test(file)) return { real: path, stats };
    const real = realpathSync.native(path);
    if (!isInside(root, real)) throw leaves();
    return { real, stats: stats.isSymbolicLink() ? lstatSync(real) : stats };
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** The real path of a package's file or folder; undefined if there is none. `root` must be a real path. */
export const resolveInside = (root: string, file: string): string | undefined => locate(root, file)?.real;

/** What a path in the package is; undefined if it is missing, special or outside. */
export function kindOf(root: string, file: string): "file" | "folder" | undefined {
  const stats = unlessUnreadable(
    () => locate(root, file)?.stats,
    () => undefined,
  );
  return stats?.isFile() ? "file" : stats?.isDirectory() ? "folder" : undefined;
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
