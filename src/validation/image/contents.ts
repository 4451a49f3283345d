import { readDockerfile } from "../../package/dockerfile/dockerfile.js";
import type { Engine } from "../../sandbox/docker/engine.js";
import type { DockerProvider } from "../../sandbox/docker/index.js";
import { type CheckContext, CheckEnded, perRun, skip } from "../check.js";
import { localImage } from "../evidence/built-image.js";
import type { ImageFacts } from "./inspect.js";
import { flatten, type ImageFile, type Layer, UnreadableImage } from "./layer.js";
import { type OwnStep, ownSteps } from "./own-layers.js";

export interface ImageContents extends ImageFacts {
  /** What a container of it sees, by path. */
  files: Map<string, ImageFile>;
  /** The steps above the base image; none if the image is prebuilt. */
  ownSteps: OwnStep[];
}

/** The engine of a run in which `localImage` has answered. */
export const engineOf = async (context: CheckContext): Promise<Engine> =>
  ((await context.provider()) as DockerProvider).engine;

export async function factsOf(context: CheckContext, image: string): Promise<ImageFacts> {
  return (await import("./inspect.js")).describeImage(await engineOf(context), image, context);
}

export async function contentsOf(context: CheckContext, facts: ImageFacts): Promise<ImageContents> {
  const { readImage } = await import("./inspect.js");
  const { signal, onProgress, build } = context;
  const options = { signal, onProgress, noCache: build.noCache };
  const saved = await readImage(await engineOf(context), facts, options).catch((error) => {
    throw error instanceof UnreadableImage ? new CheckEnded(skip(error.message, error.fix)) : error;
  });
  const layers: Layer[] = saved.layers.map(({ layer }) => layer);
  const dockerfile = readDockerfile(context.package, build.buildArgs);
  return {
    ...facts,
    files: flatten(layers),
    ownSteps: dockerfile ? ownSteps(dockerfile, facts.history, saved.madeLayer, layers) : [],
  };
}

/** The package's image as the engine describes it. Skips the check if there is none to look at. */
export const imageFacts = perRun(async (context) => factsOf(context, await localImage(context)));

/** The same with its files, read once for all checks. */
export const imageContents = perRun(async (context) => contentsOf(context, await imageFacts(context)));
