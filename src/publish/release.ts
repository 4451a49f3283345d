import { realpathSync, statSync } from "node:fs";
import { openBuildContext } from "../package/files/build-context.js";
import { type FileList, listPackageFiles } from "../package/files/list.js";
import type { Package } from "../package/package.js";
import { readPackage } from "../package/read.js";
import { resolveTarget } from "../package/ready-made.js";
import { stopOn } from "../support/fault-text.js";
import { readExclusions } from "./exclusions.js";
import type { PushOptions } from "./options.js";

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
  // It may be a pipe, as from `<(…)`, which has no real path.
  const secretsFile =
    options.secretsFile && statSync(options.secretsFile).isFile() && realpathSync.native(options.secretsFile);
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
