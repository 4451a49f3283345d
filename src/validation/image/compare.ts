import type { ImageFile } from "./layer.js";
import { isVolatile } from "./paths.js";

export interface Difference {
  path: string;
  /** Such as "has other contents". */
  how: string;
}

type Files = ReadonlyMap<string, ImageFile>;

function describe(first: ImageFile | undefined, second: ImageFile | undefined): string | undefined {
  // A folder that only one build has is reported through the files in it.
  if (!first || !second)
    return (first ?? second)?.type === "folder" ? undefined : `is only in the ${first ? "first" : "second"} build`;
  if (first.type !== second.type) return `is a ${first.type}, then a ${second.type}`;
  if (first.content !== second.content) return first.type === "link" ? "leads elsewhere" : "has other contents";
  return first.mode === second.mode ? undefined : `has mode ${first.mode.toString(8)}, then ${second.mode.toString(8)}`;
}

/** The files, volatile ones aside, whose contents or modes differ between two builds. Sorted by path. */
export function compareFiles(first: Files, second: Files): Difference[] {
  return [...new Set([...first.keys(), ...second.keys()])]
    .flatMap((path) => {
      const how = describe(first.get(path), second.get(path));
      return how && !isVolatile(path) ? { path, how } : [];
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
