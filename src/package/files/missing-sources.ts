import { posix } from "node:path";
import type { Finding } from "../../support/finding.js";
import { copySources } from "../dockerfile/copy-sources.js";
import { readDockerfile } from "../dockerfile/dockerfile.js";
import type { Package } from "../package.js";
import { viewContext } from "./context-view.js";
import { hasWildcard } from "./paths.js";

/**
 * The sources that would stop a build: missing, or left out by the ignore file. A wildcard may match nothing.
 * Throws `UnreadableFile`.
 */
export function missingCopySources(source: Package, buildArgs?: Record<string, string>): Finding[] {
  const dockerfile = readDockerfile(source, buildArgs);
  const context = viewContext(source);
  if (!dockerfile || !context) return [];
  const where = `the build context (${posix.normalize(context.folder) === "." ? "the package's folder" : context.folder})`;
  return copySources(dockerfile).flatMap(({ path, instruction: { keyword }, at }): Finding | [] => {
    if (hasWildcard(path) || path === ".") return [];
    const needs = `${keyword} needs ${path}`;
    if (!context.kindOf(path)) {
      const tails = path.split("/").map((_, index, segments) => segments.slice(index + 1).join("/"));
      const near = tails.find((tail) => tail && context.kindOf(tail));
      const fix = near
        ? `Sources are relative to the context: did you mean ${near}?`
        : `Add ${path} there, or correct the path.`;
      return { code: "layout.missing_source", at, message: `${needs}, which is not in ${where}`, fix };
    }
    if (context.isIgnored(path)) {
      const fix = `Add the line \`!${path}\` to the end of ${context.ignoreFile}.`;
      return {
        code: "layout.missing_source",
        at,
        message: `${needs}, which ${context.ignoreFile} leaves out of ${where}`,
        fix,
      };
    }
    return [];
  });
}
