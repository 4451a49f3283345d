// Paths inside a package or a build context: relative, with `/`.

import { posix } from "node:path";

/** `a` and `a/b`, for `a/b/c`. */
export const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** Whether a path is `top` or lies below it. Every path lies below `.`. */
export const isWithin = (top: string, path: string): boolean => top === "." || `${path}/`.startsWith(`${top}/`);

/** What the paths below a folder begin with. */
export const prefixOf = (folder: string): string => (folder === "." ? "" : `${folder}/`);

export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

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
