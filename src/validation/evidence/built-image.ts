import { buildRequestFor, imageOf } from "../../launch/image.js";
import type { Package } from "../../package/package.js";
import type { BuildRequest, BuildSettings } from "../../sandbox/provider.js";
import { hasEngine } from "../../sandbox/providers.js";
import { BuildFailed } from "../../support/faults.js";
import { blockedBy, type CheckContext, CheckEnded, perRun, skipFor } from "../check.js";

// `noCache` is about what validation remembers, not about the engine's layers.
const settingsOf = ({ build }: CheckContext): BuildSettings => ({ ...build, noCache: false });

/** How the package is built; undefined if its image is prebuilt. */
export const buildRequest = (context: CheckContext): BuildRequest | undefined =>
  buildRequestFor(context.package, settingsOf(context));

export async function buildImage(context: CheckContext, pkg: Package): Promise<string> {
  const provider = await context.provider();
  const image = await imageOf(provider, pkg, settingsOf(context), context);
  if (context.cleanupImages && pkg.imageSource.kind !== "prebuilt")
    context.defer(async () => provider.removeImage?.(image));
  return image;
}

/** What the provider launches. Fails the check if the package does not build. */
export const builtImage = perRun((context) => buildImage(context, context.package));

/** The image in the local engine, for checks that look inside it. Skips the check if there is none. */
export async function localImage(context: CheckContext): Promise<string> {
  const provider = await context.provider();
  if (!hasEngine(provider)) {
    throw new CheckEnded(
      skipFor({
        code: "run.unsupported",
        message: `The ${provider.name} provider has no local image to look at.`,
        fix: "Run with --sandbox docker.",
      }),
    );
  }
  try {
    return await builtImage(context);
  } catch (error) {
    if (error instanceof BuildFailed)
      throw new CheckEnded(blockedBy("static.reproducible_build", "The image did not build."));
    throw error;
  }
}
