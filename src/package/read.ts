import { lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError } from "../support/errors.js";
import { readText, unlessUnreadable } from "./files/read.js";
import { SIGNATURES, type Signature } from "./manifest/manifest.js";
import { readOptions } from "./manifest/options.js";
import type { ImageSource, Package } from "./package.js";
import { findImageSource } from "./served/image-source.js";

function holds(root: string, file: string): boolean {
  const stats = lstatSync(join(root, file), { throwIfNoEntry: false });
  return Boolean(stats?.isFile() || stats?.isSymbolicLink());
}

function holdsPostTrainTask(root: string): boolean {
  const opening = unlessUnreadable(
    () => (holds(root, "task.md") ? readText(root, "task.md")?.text : ""),
    () => "",
  );
  return Boolean(opening?.trimStart().startsWith("---"));
}

function packageRoot(folder: string): string {
  let isFolder: boolean;
  try {
    isFolder = statSync(folder).isDirectory();
  } catch {
    throw new UsageError(`There is no folder ${folder}.`, "Name a package's folder, or make one with `openenv init`.");
  }
  if (isFolder) return realpathSync.native(folder);
  const fix = SIGNATURES.includes(basename(folder) as Signature)
    ? `Name the folder that holds it: ${dirname(folder)}`
    : "Name a package's folder.";
  throw new UsageError(`${folder} is a file, not a folder.`, fix);
}

function detectSignature(root: string, folder: string): Signature {
  const present = [
    ...SIGNATURES.filter((file) => holds(root, file)),
    ...(holdsPostTrainTask(root) ? ["task.md" as const] : []),
  ];
  const [signature] = present;
  if (present.length > 1) {
    throw new UsageError(
      `${folder} is an ambiguous package: it holds ${present.join(" and ")}.`,
      "Keep one format in each folder.",
    );
  }
  if (signature === "task.md") {
    throw new UsageError(
      `${folder} is an unrecognized package: task.md packages are not supported.`,
      "Use openenv.yaml, or Harbor's task.toml.",
    );
  }
  if (signature) return signature;
  const fix = holds(root, "openenv.yml")
    ? "Rename openenv.yml to openenv.yaml."
    : "Name a package's folder, or make one with `openenv init`. `validate --recursive` looks in the folders below.";
  throw new UsageError(`${folder} is an unrecognized package: it holds no openenv.yaml and no task.toml.`, fix);
}

/**
 * Reads the package in a folder, without running any of it. Throws `UsageError` if the folder is no package; what
 * is wrong inside one is in `problems`.
 */
export async function readPackage(folder: string): Promise<Package> {
  const root = packageRoot(folder);
  const signature = detectSignature(root, folder);
  const contents =
    signature === "openenv.yaml"
      ? (await import("./served/read.js")).readServedPackage(root)
      : (await import("./harbor/read.js")).readHarborTask(root);
  const { options, problems } = readOptions(root);
  return { ...contents, root, signature, options, optionProblems: problems };
}

/** The same, but a folder that has only a Dockerfile counts too. */
export async function readPlayable(folder: string): Promise<Package> {
  const root = packageRoot(folder);
  if ([...SIGNATURES, "task.md", "openenv.yml"].some((file) => holds(root, file))) return readPackage(folder);
  const imageSource = findImageSource(root, {}, () => ({ file: "openenv.yaml" }));
  return imageSource.kind === "dockerfile" ? undeclaredPackage(root, basename(root), imageSource) : readPackage(folder);
}

/** A package with no manifest. */
export async function undeclaredPackage(root: string, name: string, imageSource: ImageSource): Promise<Package> {
  const { undeclared } = await import("./served/read.js");
  const { options, problems } = readOptions(root);
  return { ...undeclared(name, imageSource), root, signature: "openenv.yaml", options, optionProblems: problems };
}
