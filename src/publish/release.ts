import { realpathSync, statSync } from "node:fs";
import { gitFailures } from "../package/files/findings.js";
import type { ListedFile } from "../package/files/list.js";
import { filesOf } from "../package/files/package-files.js";
import type { LeftOut } from "../package/files/walk.js";
import type { Package } from "../package/package.js";
import { readPackage } from "../package/read.js";
import { resolveTarget } from "../package/ready-made.js";
import { stopOn } from "../support/fault-text.js";
import { readExclusions } from "./exclusions.js";
import type { PushOptions } from "./options.js";

/** A package, and those of its files that may leave the machine. */
export interface Release {
  source: Package;
  files: ListedFile[];
  leftOut: LeftOut[];
  warnings: string[];
  warn(text: string): void;
}

/** Reads a package, and stops if its manifest cannot be read. */
export async function readBuildable(folder: string, summary?: string): Promise<Package> {
  const source = await readPackage(resolveTarget(folder));
  if (!source.document) stopOn(source.problems, summary);
  stopOn(source.optionProblems, summary);
  return source;
}

// It may be a pipe, as from `<(…)`, which has no real path.
const realFile = (path: string | undefined): string | undefined =>
  path && statSync(path).isFile() ? realpathSync.native(path) : undefined;

export async function openRelease(folder: string, options: PushOptions): Promise<Release> {
  const read = await readBuildable(folder);
  if (read.imageSource.kind === "missing") stopOn([read.imageSource.finding]);
  const exclude = options.exclude === undefined ? undefined : readExclusions(read.root, options.exclude);
  const source = { ...read, shipping: { exclude, secretsFile: realFile(options.secretsFile) } };
  const { files, leftOut, brokenLinks } = filesOf(source);
  stopOn(brokenLinks);
  const warnings: string[] = [];
  const warn = (text: string): void => {
    if (warnings.includes(text)) return;
    warnings.push(text);
    options.onProgress?.({ kind: "warning", text });
  };
  for (const { message, fix } of gitFailures(source)) warn(`${message} ${fix}`);
  return { source, files, leftOut, warnings, warn };
}
