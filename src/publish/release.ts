import { realpathSync, statSync } from "node:fs";
import { posix, resolve } from "node:path";
import { stopOn } from "../harness/faults.js";
import { openBuildContext } from "../package/build-context.js";
import { copySources, missingCopySources } from "../package/copy-sources.js";
import { type Dockerfile, parseDockerfile, readDockerfile } from "../package/dockerfile.js";
import { addToFinalStage, replaceBaseImage } from "../package/edit-dockerfile.js";
import { type FileList, listPackageFiles, reasonLeftOut } from "../package/file-list.js";
import { readIgnoreFile } from "../package/file-list-rules.js";
import type { Package } from "../package/package.js";
import { readPackage } from "../package/read.js";
import { resolveTarget } from "../package/ready-made.js";
import { UsageError } from "../support/errors.js";
import { type Finding, formatFinding } from "../support/finding.js";
import type { PushOptions } from "./options.js";

export const INTERFACE_VARIABLE = "ENABLE_WEB_INTERFACE";
const LOCKFILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock"];

/** A package, and those of its files that may leave the machine. */
export interface Release extends FileList {
  source: Package;
  warnings: string[];
  warn(text: string): void;
}

/** Reads a package, and stops if its manifest cannot be read. */
export async function readBuildable(folder: string, summary?: string): Promise<Package> {
  const source = await readPackage(resolveTarget(folder));
  if (!source.document) stopOn(source.problems, summary);
  return source;
}

function readExclusions(root: string, file: string): string {
  const path = [resolve(root, file), resolve(file)].find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  if (path) return readIgnoreFile(path);
  throw new UsageError(
    `--exclude: there is no file ${file}.`,
    "Name a file of patterns, one a line, as in .gitignore.",
  );
}

export async function openRelease(folder: string, options: PushOptions): Promise<Release> {
  const source = await readBuildable(folder);
  const { root, imageSource } = source;
  if (imageSource.kind === "missing") stopOn([imageSource.finding]);
  const forBuild =
    imageSource.kind === "dockerfile" ? [imageSource.dockerfile, openBuildContext(source)?.ignoreFile] : [];
  const { files, leftOut } = listPackageFiles(root, {
    exclude: options.exclude === undefined ? undefined : readExclusions(root, options.exclude),
    needed: [source.signature, ...forBuild].flatMap((path) => path ?? []),
  });
  const secretsFile = options.secretsFile === undefined ? undefined : realpathSync.native(options.secretsFile);
  const withheld = files.filter((file) => file.source === secretsFile);
  const warnings: string[] = [];
  return {
    source,
    files: files.filter((file) => !withheld.includes(file)),
    leftOut: [...leftOut, ...withheld.map(({ path }) => ({ path, by: "--secrets-file" }))],
    warnings,
    warn(text) {
      if (warnings.includes(text)) return;
      warnings.push(text);
      options.onProgress?.({ kind: "warning", text });
    },
  };
}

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

export const isSwitchedOn = (value: string | undefined): boolean => /^(?:true|1|yes)$/i.test(value ?? "");

/** The package's Dockerfile with the edits that the options ask for. The author's own is never written. */
export function stagedDockerfile(
  original: Dockerfile,
  baseImage: string | undefined,
  page: boolean | undefined,
): string {
  if (original.stages.length === 0) {
    stopOn([{ at: { file: original.file }, message: "has no FROM line", fix: "Start it with FROM and a base image." }]);
  }
  const text = baseImage ? replaceBaseImage(original.text, baseImage) : original.text;
  const present = parseDockerfile(text).stages.at(-1)?.env.get(INTERFACE_VARIABLE);
  const isSet = page === undefined || (present !== undefined && isSwitchedOn(present) === page);
  return isSet ? text : addToFinalStage(text, `ENV ${INTERFACE_VARIABLE}=${page}`);
}

const SOLUTION_NAME = /(?:^|\/)(?:oracle|solutions?|solve)(?:\.\w+$|\/)/i;

/** Says so if the declared oracle, or a file named like a solution, is among `paths`. */
export function warnOfSolutions({ source, warn }: Release, paths: string[], audience: string, remedy: string): void {
  const oracle = posix.normalize(source.manifest.capabilities.oracle?.location ?? "");
  const exposed = paths.filter((path) => path === oracle || SOLUTION_NAME.test(path));
  if (exposed.length === 0) return;
  const names = exposed.slice(0, 3).join(", ") + (exposed.length > 3 ? ` and ${exposed.length - 3} more` : "");
  warn(`The oracle or solution in ${names} will be ${audience}. ${remedy}`);
}
