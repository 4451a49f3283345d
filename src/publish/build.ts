import { realpathSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { shortName, withPackageArgs } from "../launch/build-args.js";
import { fileFindings } from "../package/files/findings.js";
import { missingCopySources } from "../package/files/missing-sources.js";
import { isInside, kindOf } from "../package/files/read.js";
import type { Package } from "../package/package.js";
import { openDockerProvider } from "../sandbox/docker/index.js";
import type { BuildSettings } from "../sandbox/provider.js";
import { UsageError } from "../support/errors.js";
import { stopOn } from "../support/fault-text.js";
import { formatFinding } from "../support/finding.js";
import { isValidReference } from "../support/image-reference.js";
import type { WorkOptions } from "../support/progress.js";
import { checkPlatform, localImageOf, refuseForPrebuilt } from "./local-image.js";
import { imageNameFor } from "./names.js";
import { tagImage } from "./registry/docker.js";
import { readBuildable } from "./release.js";

export interface BuildOptions extends BuildSettings, WorkOptions {
  /** Default: `openenv-` and the folder's name, less a final `_env`. */
  tags?: string[] | undefined;
  /** Inside the package; relative to it, or to the working directory. So is `context`. */
  dockerfile?: string | undefined;
  context?: string | undefined;
}

export interface BuiltImage {
  image_id: string;
  tags: string[];
}

const NOT_BUILT = "The image cannot be built.";

function pathInPackage(root: string, flag: string, path: string, kind: "file" | "folder"): string {
  const here = resolve(realpathSync.native("."), path);
  const found = [resolve(root, path), here]
    .filter((candidate) => isInside(root, candidate))
    .map((candidate) => relative(root, candidate).replaceAll(sep, "/") || ".")
    .find((candidate) => kindOf(root, candidate) === kind);
  if (found) return found;
  throw new UsageError(`${flag}: the package has no ${kind} ${path}.`, `Name a ${kind} inside ${root}.`);
}

function withChosenSource(source: Package, options: BuildOptions): Package {
  const { root, imageSource } = source;
  const own = imageSource.kind === "dockerfile" ? imageSource : undefined;
  const dockerfile = options.dockerfile
    ? pathInPackage(root, "--dockerfile", options.dockerfile, "file")
    : own?.dockerfile;
  const context = options.context ? pathInPackage(root, "--context", options.context, "folder") : own?.context;
  if (!dockerfile) return source;
  return { ...source, imageSource: { kind: "dockerfile", dockerfile, context: context ?? ".", origin: "the options" } };
}

/** Builds the image of the package in a folder, in the local Docker engine. */
export async function build(folder: string, options: BuildOptions = {}): Promise<BuiltImage> {
  const { buildArgs, network, platform, noCache, signal, onProgress } = options;
  checkPlatform(platform);
  const badTag = options.tags?.find((tag) => !isValidReference(tag));
  if (badTag !== undefined) {
    throw new UsageError(
      `--tag "${badTag}" is not a name for an image.`,
      "Write NAME or NAME:TAG, with NAME in lower case.",
    );
  }
  const source = withChosenSource(await readBuildable(folder, NOT_BUILT), options);
  if (source.imageSource.kind === "missing") stopOn([source.imageSource.finding], NOT_BUILT);
  refuseForPrebuilt(source, { "--build-arg": buildArgs, "--platform": platform, "--context": options.context });
  const settings = withPackageArgs(source, { buildArgs, network, platform, noCache });
  stopOn(missingCopySources(source, settings.buildArgs), NOT_BUILT);
  for (const finding of fileFindings(source, settings.buildArgs))
    onProgress?.({ kind: finding.level === "warning" ? "warning" : "note", text: formatFinding(finding) });

  const provider = await openDockerProvider({ signal });
  const id = await localImageOf(provider, source, settings, { signal, onProgress });
  const tags = options.tags?.length ? options.tags : [`openenv-${imageNameFor(shortName(source))}`];
  for (const tag of tags) await tagImage(provider.engine, id, tag);
  return { image_id: id, tags };
}
