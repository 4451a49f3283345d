import { constants } from "node:fs";
import { chmod, copyFile, mkdir, stat, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { allowedPlaces, findLeaks } from "../../hub/leaks.js";
import { changedMeanwhile } from "../../hub/outgoing.js";
import { copySources } from "../../package/dockerfile/copy-sources.js";
import { readDockerfile } from "../../package/dockerfile/dockerfile.js";
import { openBuildContext } from "../../package/files/build-context.js";
import { withheldPart } from "../../package/files/context.js";
import type { ListedFile } from "../../package/files/list.js";
import type { BuildSettings } from "../../sandbox/provider.js";
import { type TemporaryFolder, temporaryFolder } from "../../sandbox/temporary-folder.js";
import { stopOn } from "../../support/fault-text.js";
import type { Finding } from "../../support/finding.js";
import { findSecrets } from "../../support/secrets.js";
import type { PushOptions } from "../options.js";
import type { Release } from "../release.js";
import { warnOfSolutions } from "../solutions.js";
import { stagedDockerfile } from "../staged-dockerfile.js";
import { unshippedSources } from "../unshipped.js";

/** What an image is built from: the listed files that its build can see, and the Dockerfile's staged text. */
export interface ImageInput {
  files: ListedFile[];
  dockerfile?: { path: string; text: string };
}

const leakedArguments = (buildArgs: Record<string, string> = {}): Finding[] =>
  Object.entries(buildArgs).flatMap(([name, value]) =>
    findSecrets(`${name}=${value}`).map(({ kind }) => ({
      message: `--build-arg ${name} holds ${kind}, and an image's history shows its build arguments`,
      fix: "Hand the secret to the server when it runs, not to its build.",
    })),
  );

/** Stops on all that would break the build or leak through the image. */
export async function checkImageInput(
  release: Release,
  { buildArgs }: BuildSettings,
  options: PushOptions,
): Promise<ImageInput> {
  const dockerfile = readDockerfile(release.source, buildArgs);
  const context = openBuildContext(release.source);
  if (!dockerfile || !context) return { files: [] };
  const prefix = context.folder === "." ? "" : `${context.folder}/`;
  const isSeen = (path: string): boolean =>
    path.startsWith(prefix) && !withheldPart(path) && !context.isIgnored(path.slice(prefix.length));
  const files = release.files.filter(({ path }) => path === dockerfile.file || isSeen(path));
  stopOn([
    ...unshippedSources(release, buildArgs),
    ...leakedArguments(buildArgs),
    ...(await findLeaks(files, { allowed: allowedPlaces(options.allowSecrets), signal: options.signal })),
  ]);

  const copied = copySources(dockerfile).flatMap(({ path }) => context.match(path).map(context.inPackage));
  const isCopied = (path: string): boolean => copied.some((from) => from === "." || `${path}/`.startsWith(`${from}/`));
  const audience = "open to anyone who can pull the image";
  warnOfSolutions(
    release,
    files.map(({ path }) => path).filter(isCopied),
    audience,
    `List it in ${context.ignoreFile}.`,
  );
  return {
    files,
    dockerfile: { path: dockerfile.file, text: stagedDockerfile(dockerfile, options.baseImage, options.interface) },
  };
}

/** Copies the input into a folder of its own, so that the build sees what was checked and nothing else. */
export async function stageImageInput(
  root: string,
  { files, dockerfile }: ImageInput,
  signal?: AbortSignal,
): Promise<TemporaryFolder> {
  const staged = await temporaryFolder("push");
  const made = new Set(["."]);
  const makeFolder = async (folder: string): Promise<void> => {
    if (made.has(folder)) return;
    await makeFolder(posix.dirname(folder));
    await mkdir(join(staged.path, folder));
    // With the author's modes, the build finds its layers in the cache.
    await chmod(join(staged.path, folder), (await stat(join(root, folder))).mode | 0o700);
    made.add(folder);
  };
  try {
    for (const { path, source, mtimeMs, mode } of files) {
      signal?.throwIfAborted();
      await makeFolder(posix.dirname(path));
      if (path === dockerfile?.path) await writeFile(join(staged.path, path), dockerfile.text, { mode });
      else await copyFile(source, join(staged.path, path), constants.COPYFILE_FICLONE);
      if ((await stat(source)).mtimeMs !== mtimeMs) throw changedMeanwhile(path);
    }
    return staged;
  } catch (error) {
    await staged[Symbol.asyncDispose]();
    throw error;
  }
}
