// What every provider's build has in common.

import type { BuildContext } from "../package/files/context.js";
import { contextOfFolder } from "../package/files/package-files.js";
import { readText, UnreadableFile } from "../package/files/read.js";
import { credentialsIn } from "../package/files/secret-files.js";
import { BuildFailed } from "../support/faults.js";
import { formatFinding } from "../support/finding.js";
import { redactor, secretValues } from "../support/redact.js";
import { printable } from "../support/text.js";
import type { BuildRequest } from "./provider.js";

export const BUILD_TASK = "Building the image";
export const DEFAULT_BUILD_TIMEOUT_MS = 600_000;

/** The Dockerfile's text. */
export function readRecipe(root: string, dockerfile: string): string {
  const recipe = readText(root, dockerfile)?.text;
  if (recipe === undefined) throw new BuildFailed(`There is no ${dockerfile}.`, { fix: "Add a Dockerfile." });
  return recipe;
}

/** The files that a request builds from. `root` is the real path of its folder. */
export const filesToBuild = (
  root: string,
  { files, dockerfile = "Dockerfile", context, buildArgs }: BuildRequest,
): BuildContext => files?.() ?? contextOfFolder({ root, dockerfile, context }, buildArgs);

/** The same, for a build or an image that leaves this machine. Throws `BuildFailed` if a credential file is among them. */
export function filesToSend(root: string, request: BuildRequest): BuildContext {
  const context = filesToBuild(root, request);
  const [secret] = credentialsIn(
    context.folder,
    context.entries.filter((entry) => entry.type === "file"),
  );
  if (!secret) return context;
  throw new BuildFailed(`${formatFinding(secret)}, so the build context was not sent.`, {
    fix: "List the file in .dockerignore, or build with --sandbox docker.",
  });
}

/** A file of the package that cannot be read fails its build. Anything else is returned as it is. */
export const asBuildFailure = (error: unknown): unknown =>
  error instanceof UnreadableFile ? new BuildFailed(error.message, { at: error.finding.at, fix: error.fix }) : error;

/** A builder's output, fit to show. Builders print each step with its arguments filled in. */
export function shownOutput(output: string, buildArgs: Record<string, string> = {}): string {
  return printable(redactor(secretValues(buildArgs))(output));
}
