import { posix } from "node:path";
import { copySources, missingCopySources } from "../package/dockerfile/copy-sources.js";
import { readDockerfile } from "../package/dockerfile/dockerfile.js";
import { openBuildContext } from "../package/files/build-context.js";
import { reasonLeftOut } from "../package/files/list.js";
import { type Finding, formatFinding } from "../support/finding.js";
import type { Release } from "./release.js";

const LOCKFILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock"];

/** What the build copies but will not find. Warns of what it may do without. */
export function unshippedSources(release: Release, buildArgs: Record<string, string> | undefined): Finding[] {
  const { source, files, leftOut } = release;
  const context = openBuildContext(source);
  const dockerfile = readDockerfile(source, buildArgs);
  if (!context || !dockerfile) return [];
  const isShipped = (path: string): boolean => files.some((file) => `${file.path}/`.startsWith(`${path}/`));
  const findings = missingCopySources(source, buildArgs);
  for (const { path, at, instruction } of copySources(dockerfile)) {
    const matches = path === "." ? LOCKFILES.flatMap(context.match) : context.match(path);
    for (const match of matches.map(context.inPackage).filter((match) => !isShipped(match))) {
      const reason = reasonLeftOut(leftOut, match);
      const message = `${instruction.keyword} needs ${match}, which ${reason ? `is left out by ${reason}` : "holds no file that would go"}`;
      const fix = reason
        ? `Make it during the build, or send it: remove the rule, or name an --exclude file with the line !/${match}`
        : `Put a file in ${match}, or make the folder during the build.`;
      // A wildcard, or the whole folder, still builds without it.
      if (posix.join(context.folder, path) === match) findings.push({ at, message, fix });
      else release.warn(formatFinding({ at, message: message.replace(" needs ", " would take ") }));
    }
  }
  return findings;
}
