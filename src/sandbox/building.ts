// What every provider's build has in common.

import { readText, UnreadableFile } from "../package/files/read.js";
import { BuildFailed } from "../support/faults.js";
import { redactor, secretValues } from "../support/redact.js";
import { printable } from "../support/text.js";

export const BUILD_TASK = "Building the image";
export const DEFAULT_BUILD_TIMEOUT_MS = 600_000;

/** The Dockerfile's text. */
export function readRecipe(root: string, dockerfile: string): string {
  const recipe = readText(root, dockerfile)?.text;
  if (recipe === undefined) throw new BuildFailed(`There is no ${dockerfile}.`, { fix: "Add a Dockerfile." });
  return recipe;
}

/** A file of the package that cannot be read fails its build. Anything else is returned as it is. */
export const asBuildFailure = (error: unknown): unknown =>
  error instanceof UnreadableFile ? new BuildFailed(error.message, { at: error.finding.at, fix: error.fix }) : error;

/** A builder's output, fit to show. Builders print each step with its arguments filled in. */
export function shownOutput(output: string, buildArgs: Record<string, string> = {}): string {
  return printable(redactor(secretValues(buildArgs))(output));
}
