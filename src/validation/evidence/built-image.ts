import type { BuildRequest } from "../../sandbox/provider.js";
import { BuildFailed } from "../../support/faults.js";
import { withProgress } from "../../support/progress.js";
import { type CheckContext, CheckEnded, perRun, skip } from "../check.js";

/** How the package is built; undefined if its image is prebuilt. */
export function buildRequest({ package: { root, imageSource }, build }: CheckContext): BuildRequest | undefined {
  if (imageSource.kind === "prebuilt") return undefined;
  const { dockerfile, context } =
    imageSource.kind === "dockerfile" ? imageSource : { dockerfile: undefined, context: "." };
  // `noCache` is about what validation remembers, not about the engine's layers.
  return { ...build, noCache: false, root, dockerfile, context };
}

/** What the provider launches. Fails the check if the package does not build. */
export const builtImage = perRun(async (context): Promise<string> => {
  const provider = await context.provider();
  const { imageSource } = context.package;
  if (imageSource.kind === "missing" && provider.features.has("image")) {
    const { message, fix, at } = imageSource.finding;
    throw new BuildFailed(message, { fix, at });
  }
  const request = buildRequest(context);
  if (!request) return imageSource.kind === "prebuilt" ? imageSource.reference : "";
  const image = await withProgress(provider.features.has("image") ? context : {}, "Building the image", () =>
    provider.build(request, context),
  );
  if (context.cleanupImages) context.defer(async () => provider.removeImage?.(image));
  return image;
});

/** The image in the local engine, for checks that look inside it. Skips the check if there is none. */
export async function localImage(context: CheckContext): Promise<string> {
  const provider = await context.provider();
  if (provider.name !== "docker-local") {
    throw new CheckEnded(
      skip(`The ${provider.name} provider has no local image to look at.`, "Run with --provider docker."),
    );
  }
  try {
    return await builtImage(context);
  } catch (error) {
    if (error instanceof BuildFailed) throw new CheckEnded(skip("The image did not build.", "Fix the build."));
    throw error;
  }
}
