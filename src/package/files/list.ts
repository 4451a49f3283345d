import { existsSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { BY_DEFAULT, IgnoreRules, readIgnoreFile } from "./list-rules.js";
import { isInside, UnreadableFile } from "./read.js";
import { isSecretFileName } from "./secret-files.js";

export interface ListedFile {
  /** Relative to the package, with `/`. */
  path: string;
  /** Absolute, with links resolved. */
  source: string;
  size: number;
  mode: number;
  mtimeMs: number;
}

export interface LeftOut {
  /** A folder's path ends in `/`, and stands for all that it holds. */
  path: string;
  /** What leaves it out, such as `.gitignore:3`. */
  by: string;
}

export interface FileList {
  files: ListedFile[];
  leftOut: LeftOut[];
}

export interface FileListOptions {
  /** More rules, in the form of a `.gitignore`. They have the last word. */
  exclude?: string | undefined;
  /** Files that are listed whatever the rules say. */
  needed?: string[] | undefined;
}

const listed = (path: string, source: string, { size, mode, mtimeMs }: Stats): ListedFile => ({
  path,
  source,
  size,
  mode,
  mtimeMs,
});

export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

/** What leaves a path out, be it through a folder above it. */
export const reasonLeftOut = (leftOut: LeftOut[], path: string): string | undefined =>
  leftOut.find((entry) => (entry.path.endsWith("/") ? `${path}/`.startsWith(entry.path) : entry.path === path))?.by;

const badLink = (file: string, message: string): UnreadableFile =>
  new UnreadableFile({ at: { file }, message, fix: "Replace the link with a copy, or add it to .gitignore." });

/** Where a link leads, relative to the root, with `/`. */
function targetOf(root: string, link: string): string {
  if (!existsSync(join(root, link))) throw badLink(link, "is a link that leads nowhere");
  const real = realpathSync.native(join(root, link));
  if (!isInside(root, real)) throw badLink(link, "is a link that leads out of the package");
  return relative(root, real).replaceAll(sep, "/");
}

/** A link stands for the listed files that it leads to, so it can bring back nothing that was left out. */
function filesBehindLinks(root: string, links: string[], { files, leftOut }: FileList): ListedFile[] {
  const filesByPath = new Map(files.map((file) => [file.path, file]));
  const follow = (link: string, path: string, trail: string[]): ListedFile[] => {
    if (trail.includes(link)) throw badLink(link, "is a link that leads in a circle");
    const target = targetOf(root, link);
    const file = filesByPath.get(target);
    if (file) return [{ ...file, path }];
    const reason = reasonLeftOut(leftOut, target);
    if (reason) throw badLink(link, `is a link to ${target}, which is left out by ${reason}`);
    const folder = target && `${target}/`;
    const moved = (inner: string): string => `${path}/${inner.slice(folder.length)}`;
    return [
      ...links
        .filter((inner) => inner.startsWith(folder))
        .flatMap((inner) => follow(inner, moved(inner), [...trail, link])),
      ...files.filter((inner) => inner.path.startsWith(folder)).map((inner) => ({ ...inner, path: moved(inner.path) })),
    ];
  };
  return links.flatMap((link) => follow(link, link, []));
}

const isPythonEnvironment = (folder: string): boolean =>
  existsSync(join(folder, "pyvenv.cfg")) || existsSync(join(folder, "conda-meta"));

/** The files that leave the author's machine when a package is published. `root` must be a real path. */
export function listPackageFiles(root: string, { exclude, needed = [] }: FileListOptions = {}): FileList {
  const files: ListedFile[] = [];
  const leftOut: LeftOut[] = [];
  const links: string[] = [];

  const walk = (folder: string, inherited: IgnoreRules): void => {
    const location = join(root, folder, sep);
    const entries = readdirSync(location, { withFileTypes: true });
    const hasRules = entries.some((entry) => entry.name === ".gitignore" && entry.isFile());
    const rules = hasRules ? inherited.with(folder, readIgnoreFile(`${location}.gitignore`)) : inherited;
    for (const entry of entries) {
      const source = location + entry.name;
      const path = folder + entry.name + (entry.isDirectory() ? "/" : "");
      if (needed.includes(path)) continue;
      const isPrivate = entry.isDirectory() ? isPythonEnvironment(source) : isSecretFileName(path);
      const by = rules.reasonFor(path) ?? (isPrivate && !rules.isAskedFor(path) ? BY_DEFAULT : undefined);
      if (by) leftOut.push({ path, by });
      else if (entry.isDirectory()) walk(path, rules);
      else if (entry.isSymbolicLink()) links.push(path);
      else if (entry.isFile()) files.push(listed(path, source, lstatSync(source)));
    }
  };
  walk("", IgnoreRules.around(root, exclude));

  for (const path of new Set(needed)) {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (stats?.isFile()) files.push(listed(path, join(root, targetOf(root, path)), stats));
  }
  const linked = filesBehindLinks(root, links, { files, leftOut }).filter(({ path }) => !needed.includes(path));
  return { files: [...files, ...linked].sort(byPath), leftOut: leftOut.sort(byPath) };
}
