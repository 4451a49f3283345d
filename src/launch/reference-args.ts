import { basename } from "node:path";
import { readDockerfile } from "../package/dockerfile/dockerfile.js";
import type { Package } from "../package/package.js";
import type { BuildSettings } from "../sandbox/provider.js";

export const shortName = ({ root }: Package): string => basename(root).replace(/_env$/, "");

/** Adds the two arguments that the reference's Dockerfiles expect of a build, where they are declared. */
export function withReferenceArgs(source: Package, settings: BuildSettings = {}): BuildSettings {
  const declared = readDockerfile(source)?.instructions.filter(({ keyword }) => keyword === "ARG") ?? [];
  const expected = Object.entries({ ENV_NAME: shortName(source), BUILD_MODE: "standalone" }).filter(([name]) =>
    declared.some(({ assignments }) => assignments.has(name)),
  );
  return { ...settings, buildArgs: { ...Object.fromEntries(expected), ...settings.buildArgs } };
}
