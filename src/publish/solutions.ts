import { posix } from "node:path";
import { someOf } from "../support/text.js";
import type { Release } from "./release.js";

const SOLUTION_NAME = /(?:^|\/)(?:oracle|solutions?|solve)(?:\.\w+$|\/)/i;

/** Says so if the declared oracle, or a file named like a solution, is among `paths`. */
export function warnOfSolutions({ source, warn }: Release, paths: string[], audience: string, remedy: string): void {
  const oracle = posix.normalize(source.manifest.capabilities.oracle?.location ?? "");
  const exposed = paths.filter((path) => path === oracle || SOLUTION_NAME.test(path));
  if (exposed.length === 0) return;
  warn(`The oracle or solution in ${someOf(exposed, 3)} will be ${audience}. ${remedy}`);
}
