import { type Dirent, readdirSync } from "node:fs";
import { posix } from "node:path";
import type { Package } from "../package.js";
import { perPackage } from "../per-package.js";
import { readDockerIgnore } from "./docker-ignore.js";
import { kindOf, resolveInside } from "./read.js";

/** The files that a build can copy. Paths are relative to the context's folder, with `/`. */
export interface BuildContext {
  /** The context's folder, relative to the package. */
  folder: string;
  /** The ignore file that governs it, relative to the package; it need not exist. */
  ignoreFile: string;
  /** A path as the package names it. */
  inPackage(path: string): string;
  /** What is on disk at a path, ignored or not. */
  kindOf(path: string): "file" | "folder" | undefined;
  /** Whether the ignore file leaves out a path and all that is under it. */
  isIgnored(path: string): boolean;
  /** The paths that a `COPY` source brings, with wildcards expanded. */
  match(source: string): string[];
}

export const hasWildcard = (source: string): boolean => /[*?[]/.test(source);

/** Docker takes `/a` and `../a` alike to mean the context's `a`. */
export const contextPath = (source: string): string => posix.join("/", source).replace(/^\/|\/$/g, "") || ".";

/** Matches one name against `*`, `?` and `[…]`, in time linear in each. */
export function matchesWildcard(pattern: string, name: string): boolean {
  let reached = [true, ...Array.from(name, () => false)];
  const characters = [...name];
  for (const [token] of pattern.matchAll(/\[[^\]]+\]|./gsu)) {
    const first = reached.indexOf(true);
    const fits = (character = ""): boolean =>
      token.startsWith("[") && token.length > 2 ? inSet(token, character) : token === "?" || token === character;
    const before = reached;
    reached = before.map((_, index) =>
      token === "*" ? first >= 0 && index >= first : Boolean(before[index - 1]) && fits(characters[index - 1]),
    );
  }
  return Boolean(reached.at(-1));
}

function inSet(set: string, character: string): boolean {
  const negated = set[1] === "^";
  const ranges = [...set.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)];
  return negated !== ranges.some(([, low = "", high = low]) => low <= character && character <= high);
}

/** Undefined if the package has no Dockerfile. Throws `UnreadableFile`. */
export const openBuildContext = perPackage(({ root, imageSource }: Package): BuildContext | undefined => {
  if (imageSource.kind !== "dockerfile") return undefined;
  const folder = imageSource.context;
  const inPackage = (path: string): string => posix.join(folder, path);
  const { file: ignoreFile, ignores, exceptions } = readDockerIgnore(root, imageSource.dockerfile, folder);

  const kind = (path: string): "file" | "folder" | undefined => kindOf(root, inPackage(path));
  const entriesOf = (path: string): Dirent[] =>
    kind(path) === "folder" ? readdirSync(resolveInside(root, inPackage(path)) ?? "", { withFileTypes: true }) : [];

  function isIgnored(path: string, mayBeFolder = true): boolean {
    if (path === "." || !ignores(path)) return false;
    if (exceptions.length === 0 || !mayBeFolder) return true;
    return entriesOf(path).every((entry) => isIgnored(`${path}/${entry.name}`, entry.isDirectory()));
  }

  function match(source: string): string[] {
    let paths = ["."];
    for (const segment of contextPath(source).split("/")) {
      const namesIn = (path: string): string[] =>
        hasWildcard(segment)
          ? entriesOf(path).flatMap(({ name }) => (matchesWildcard(segment, name) ? name : []))
          : [segment];
      paths = paths.flatMap((path) => namesIn(path).map((name) => posix.join(path, name)));
    }
    return paths.filter((path) => kind(path) && !isIgnored(path));
  }

  return { folder, ignoreFile, inPackage, kindOf: kind, isIgnored, match };
});
