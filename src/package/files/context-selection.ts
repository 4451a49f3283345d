// Which of a package's files its build is given.

import { readlinkSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { copySources } from "../dockerfile/copy-sources.js";
import type { Dockerfile } from "../dockerfile/dockerfile.js";
import type { BuildContext, ContextEntry } from "./context.js";
import { type DockerIgnore, readDockerIgnore } from "./docker-ignore.js";
import type { FileList } from "./list.js";
import { byPath, foldersAbove, hasWildcard, isWithin, prefixOf } from "./paths.js";
import { kindOf, resolveInside, UnreadableFile } from "./read.js";
import { AS_CREDENTIALS, isCredentialFile } from "./shipping-rules.js";
import { type Entry, type Limits, leftOutAt, type Rules, walk } from "./walk.js";

export interface ContextSource {
  /** A real path. */
  root: string;
  /** Relative to `root`, with `/`. So is `context`. */
  dockerfile: string;
  context: string;
}

// Windows keeps no modes; there the docker command makes everything executable too.
const modeOf = (mode: number): number => (process.platform === "win32" ? 0o755 : mode & 0o777);

const folderEntry = (folder: string, path: string): ContextEntry => ({
  path,
  type: "directory",
  mode: modeOf(statSync(join(folder, path)).mode),
});

function folderOf({ root, context }: ContextSource): string {
  const folder = kindOf(root, context) === "folder" ? resolveInside(root, context) : undefined;
  if (folder !== undefined) return folder;
  throw new UnreadableFile({
    message: `The build context ${context} is not a folder inside the package.`,
    fix: "Set validation.execution.context to a folder of the package.",
  });
}

/** Adds the folders that the entries lie in. */
function withFolders(folder: string, entries: ContextEntry[]): BuildContext {
  const all = new Map(entries.map((entry) => [entry.path, entry]));
  for (const path of entries.flatMap((entry) => foldersAbove(entry.path))) {
    if (!all.has(path)) all.set(path, folderEntry(folder, path));
  }
  return { folder, entries: [...all.values()].sort(byPath) };
}

/** The context of a folder that holds just these entries. A folder stays, though all that it holds is ignored. */
export function contextOfFiles(
  folder: string,
  entries: ContextEntry[],
  ignores: DockerIgnore["ignores"],
): BuildContext {
  return withFolders(
    folder,
    withFolders(folder, entries).entries.filter(({ path }) => !ignores(path)),
  );
}

/** What Docker takes from a folder. A link stays a link, which the builder never follows out of the context. */
function dockerEntries(folder: string, ignore: DockerIgnore, limits: Limits, more?: Rules): ContextEntry[] {
  const isSkipped = (path: string): boolean =>
    path.endsWith("/") ? ignore.ignoresAllOf(path.slice(0, -1)) : ignore.ignores(path);
  const rules: Rules = { reasonFor: (path) => more?.reasonFor(path) ?? (isSkipped(path) ? ignore.file : undefined) };
  const toContextEntry = ({ path, kind, stats }: Entry): ContextEntry | [] => {
    const common = { path, mode: modeOf(stats.mode) };
    if (kind === "file") return { ...common, type: "file", size: stats.size };
    if (kind === "folder") return ignore.ignores(path) ? [] : { ...common, type: "directory" };
    return { ...common, type: "symlink", target: readlinkSync(join(folder, path)).replaceAll(sep, "/") };
  };
  return walk(folder, { rules, limits }).entries.flatMap(toContextEntry);
}

/** The context of a plain `docker build`, which is how Harbor builds a task. Throws `UnreadableFile`. */
export function plainContext(source: ContextSource, limits: Limits): BuildContext {
  const folder = folderOf(source);
  const ignore = readDockerIgnore(source.root, source.dockerfile, source.context);
  return withFolders(folder, dockerEntries(folder, ignore, limits));
}

/** What a `COPY` source names: `dist` for `dist/*.whl`, and `.` for `*.py`. */
export const namedPart = (source: string): string =>
  [...foldersAbove(source), source].findLast((start) => !hasWildcard(start)) ?? ".";

export const namedSources = (dockerfile: Dockerfile): string[] =>
  copySources(dockerfile).map(({ path }) => namedPart(path));

/**
 * The context that the listed files make, as on a Space. What the Dockerfile copies by name is added even if the list
 * leaves it out, such as a compiled `dist`; a push then stops, so no target gets less than was judged.
 */
export function shippedContext(source: ContextSource, list: FileList, named: string[], limits: Limits): BuildContext {
  const folder = folderOf(source);
  const ignore = readDockerIgnore(source.root, source.dockerfile, source.context);
  const prefix = prefixOf(source.context);
  const listed = list.files
    .filter(({ path }) => path.startsWith(prefix))
    .map(({ path, size, mode }) => ({
      path: path.slice(prefix.length),
      type: "file" as const,
      size,
      mode: modeOf(mode),
    }));

  const present = named.filter((path) => kindOf(source.root, prefix + path));
  const unlisted = present.filter((path) => leftOutAt(list.leftOut, prefix + path));
  const onlyUnlisted: Rules = {
    reasonFor(ruled) {
      const path = ruled.replace(/\/$/, "");
      if (!unlisted.some((top) => isWithin(top, path) || isWithin(path, top))) return "the file list";
      return isCredentialFile(ruled) && !named.includes(path) ? AS_CREDENTIALS : undefined;
    },
  };
  const added = unlisted.length > 0 ? dockerEntries(folder, ignore, limits, onlyUnlisted) : [];

  const namedFolders = present.filter((path) => path !== "." && kindOf(source.root, prefix + path) === "folder");
  const folders = namedFolders.map((path) => folderEntry(folder, path));
  // Copying an entry that lies behind a link would write through the link.
  const links = added.filter(({ type }) => type === "symlink");
  const others = [...folders, ...listed].filter(({ path }) => !links.some((link) => isWithin(link.path, path)));
  return contextOfFiles(folder, [...added, ...others], ignore.ignores);
}
