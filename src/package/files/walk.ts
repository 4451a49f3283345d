import { lstatSync, readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { formatBytes } from "../../support/text.js";
import { resolveInside, UnreadableFile } from "./read.js";

const MAX_DEPTH = 64;

export interface Entry {
  /** Relative to the package, with `/`. */
  path: string;
  kind: "file" | "folder" | "link";
  stats: Stats;
}

export interface LeftOut {
  /** A folder's path ends in `/`, and stands for all that it holds. */
  path: string;
  /** What leaves it out, such as `.gitignore:3`. */
  by: string;
}

/** What one purpose takes from a folder. Paths are relative to the package, and a folder's ends in `/`. */
export interface Rules {
  /** What leaves a path out; undefined if it is taken. */
  reasonFor(path: string): string | undefined;
  /** The rules for the contents of a folder, where these differ. The package's own folder is `""`. */
  inside?(folder: string, names: string[]): Rules;
}

export interface Limits {
  files: number;
  bytes: number;
  /** What to do about a package past them. */
  fix: string;
}

export interface WalkOptions {
  /** Where to begin: `""`, or a folder's path that ends in `/`. */
  from?: string;
  rules: Rules;
  limits: Limits;
  /** Lists what a link leads to in its place. One that leads out of the package is refused. */
  followLinks?: boolean;
}

/** What leaves a path out, be it through a folder above it. */
export const leftOutAt = (leftOut: LeftOut[], path: string): LeftOut | undefined =>
  leftOut.find((entry) => (entry.path.endsWith("/") ? `${path}/`.startsWith(entry.path) : entry.path === path));

/** Counts files, and throws `UnreadableFile` at the first one past the limits. */
export function limitCounter({ files, bytes, fix }: Limits): (file: string, size: number) => void {
  const total = { files: 0, bytes: 0 };
  return (file, size) => {
    total.files++;
    total.bytes += size;
    if (total.files <= files && total.bytes <= bytes) return;
    const limit = total.files > files ? `${files} files` : formatBytes(bytes);
    const message = `takes the package past the limit of ${limit}`;
    throw new UnreadableFile({ code: "file.limit", at: { file }, message, fix });
  };
}

function statsOf(root: string, path: string): Stats {
  const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
  if (stats) return stats;
  const message = "cannot be found under the name that its folder lists";
  throw new UnreadableFile({ at: { file: path }, message, fix: "Rename it, in UTF-8." });
}

/**
 * Lists a package's folder, each folder before what it holds. What the rules leave out is neither entered nor counted.
 * `root` must be a real path. Throws `UnreadableFile`.
 */
export function walk(root: string, options: WalkOptions): { entries: Entry[]; leftOut: LeftOut[] } {
  const entries: Entry[] = [];
  const leftOut: LeftOut[] = [];
  const count = limitCounter(options.limits);

  function visit(folder: string, inherited: Rules, depth: number): void {
    if (depth > MAX_DEPTH) {
      const message = `takes the package past the limit of ${MAX_DEPTH} levels of folders`;
      throw new UnreadableFile({ code: "file.limit", at: { file: folder }, message, fix: "Nest it less deeply." });
    }
    const children = readdirSync(join(root, folder), { withFileTypes: true });
    const names = children.map(({ name }) => name);
    const rules = inherited.inside?.(folder, names) ?? inherited;
    for (const child of children) {
      const path = folder + child.name;
      const ruledPath = child.isDirectory() ? `${path}/` : path;
      const by = rules.reasonFor(ruledPath);
      if (by) {
        leftOut.push({ path: ruledPath, by });
        continue;
      }
      const target = options.followLinks && child.isSymbolicLink() ? resolveInside(root, path) : undefined;
      const stats = target ? lstatSync(target) : statsOf(root, path);
      if (stats.isDirectory()) {
        entries.push({ path, kind: "folder", stats });
        visit(`${path}/`, rules, depth + 1);
      } else if (stats.isFile() || stats.isSymbolicLink()) {
        count(path, stats.isFile() ? stats.size : 0);
        entries.push({ path, kind: stats.isFile() ? "file" : "link", stats });
      } else leftOut.push({ path, by: "the rule for sockets, pipes and devices" });
    }
  }

  visit(options.from ?? "", options.rules, 0);
  return { entries, leftOut };
}
