// Each build gets a tag of its own. Only a tag finds a new image on every image store, and it says whose the image is.

import { createHash, randomBytes } from "node:crypto";
import { basename } from "node:path";
import { isOrphanedMark, ownerMark } from "../ownership.js";
import { isTemporaryFolder } from "../temporary-folder.js";
import { type Engine, tolerate } from "./engine.js";

const NAMESPACE = "openenv-build";
/** Podman puts a host before the name. */
const BUILD_TAG = new RegExp(`(?:^|/)${NAMESPACE}/[^:]+:(.+)-[0-9a-f]{6}$`);

/** The same for each build of one Dockerfile. Staged copies, whose folders never return, share one. */
function repositoryOf(root: string, dockerfile: string): string {
  if (isTemporaryFolder(root)) return `${NAMESPACE}/staged`;
  const words =
    basename(root)
      .slice(0, 40)
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const hash = createHash("sha256").update(`${root}\0${dockerfile}`).digest("hex").slice(0, 8);
  return `${NAMESPACE}/${[...words, hash].join("-")}`;
}

export const newBuildTag = (root: string, dockerfile: string): string =>
  `${repositoryOf(root, dockerfile)}:${ownerMark()}-${randomBytes(3).toString("hex")}`;

const ownerOf = (tag: string): string | undefined => BUILD_TAG.exec(tag)?.[1];

export const isOwnBuildTag = (tag: string): boolean => ownerOf(tag) === ownerMark();

/** Whether the process that built under this tag has ended. */
export const isFinishedBuildTag = (tag: string): boolean => isOrphanedMark(ownerOf(tag) ?? "");

/** An image goes with its last name, unless a container uses it. */
export async function removeNames({ api }: Engine, names: string[]): Promise<void> {
  for (const name of names) await api.getImage(name).remove().catch(tolerate(404, 409));
}

/** The names of what finished runs built from the same Dockerfile. A run that is still going keeps its image. */
export async function earlierBuilds(engine: Engine, tag: string): Promise<string[]> {
  const repository = tag.slice(0, tag.indexOf(":"));
  const images = await engine.api.listImages({ filters: { reference: [repository] } });
  const tags = images.flatMap(({ RepoTags }) => RepoTags ?? []).filter((name) => name.includes(`${repository}:`));
  return tags.filter(isFinishedBuildTag);
}
