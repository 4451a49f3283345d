import { readdirSync, readFileSync, statSync } from "node:fs";
import ignore from "ignore";
import { formatBytes } from "../../support/text.js";
import { readText, resolveInside, UnreadableFile } from "../files/read.js";

const FOLDER_LIMITS = { files: 10_000, bytes: 256 * 1024 * 1024, depth: 32 };

const IGNORE_FILE = ".harborignore";

export interface TaskFile {
  /** Relative to the folder that was read, with `/`. */
  path: string;
  content: Buffer;
  mode: number;
}

/** The files of a folder that Harbor copies into a sandbox, such as `tests`. Throws `UnreadableFile` past a limit. */
export function readTaskFolder(root: string, folder: string): TaskFile[] {
  const files: TaskFile[] = [];
  let [entries, bytes] = [0, 0];
  const tooBig = (limit: string): never => {
    const fix = "Fetch bulky data when the image is built.";
    throw new UnreadableFile({ at: { file: folder }, message: `holds more than the limit of ${limit}`, fix });
  };

  function walk(path: string, depth: number, rules: ((path: string) => boolean)[]): void {
    const real = resolveInside(root, `${folder}/${path}`);
    const stats = real === undefined ? undefined : statSync(real);
    if (!real || !stats || rules.some((ignores) => ignores(stats.isDirectory() ? `${path}/` : path))) return;
    if (++entries > FOLDER_LIMITS.files) tooBig(`${FOLDER_LIMITS.files} files`);
    if (depth > FOLDER_LIMITS.depth) tooBig(`${FOLDER_LIMITS.depth} levels of folders`);
    if (stats.isFile()) {
      bytes += stats.size;
      if (bytes > FOLDER_LIMITS.bytes) tooBig(formatBytes(FOLDER_LIMITS.bytes));
      const content = readFileSync(real);
      // Windows keeps no mode, so a script is known by its first line too.
      files.push({ path, content, mode: stats.mode & 0o100 || content.indexOf("#!") === 0 ? 0o755 : 0o644 });
    }
    if (!stats.isDirectory()) return;
    const prefix = path && `${path}/`;
    const patterns = readText(root, `${folder}/${prefix}${IGNORE_FILE}`)?.text;
    const own =
      patterns === undefined ? undefined : ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    const inherited = own ? [...rules, (below: string) => own.ignores(below.slice(prefix.length))] : rules;
    for (const name of readdirSync(real).sort()) if (name !== IGNORE_FILE) walk(prefix + name, depth + 1, inherited);
  }
  walk("", 0, []);
  return files;
}
