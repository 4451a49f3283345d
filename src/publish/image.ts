import type { Package } from "../package/package.js";
import { BUILD_TASK } from "../sandbox/building.js";
import type { DockerProvider } from "../sandbox/docker/index.js";
import { ensureImage } from "../sandbox/docker/pull.js";
import type { BuildSettings } from "../sandbox/provider.js";
import { UsageError } from "../support/errors.js";
import { withPlaceAndLog } from "../support/fault-text.js";
import { BuildFailed } from "../support/faults.js";
import { type WorkOptions, withProgress } from "../support/progress.js";

/** Someone is watching a build that they asked for, so only a forgotten one is cut short. */
const BUILD_TIMEOUT_MS = 6 * 60 * 60_000;

export function checkPlatform(platform: string | undefined): void {
  if (platform === undefined || /^\w+(?:\/[\w.]+){0,2}$/.test(platform)) return;
  throw new UsageError(`--platform ${platform} is not one platform.`, "Name one, such as linux/amd64.");
}

/** Builds a package's image from `root`, its own folder or a staged copy, or pulls a prebuilt one. Returns its id. */
export async function produceImage(
  provider: DockerProvider,
  { root, imageSource }: Pick<Package, "root" | "imageSource">,
  settings: BuildSettings,
  work: WorkOptions,
): Promise<string> {
  if (imageSource.kind === "prebuilt") return (await ensureImage(provider.engine, imageSource.reference, work)).Id;
  if (imageSource.kind === "missing") throw new BuildFailed(imageSource.finding.message, imageSource.finding);
  const { dockerfile, context } = imageSource;
  return withProgress(work, BUILD_TASK, () =>
    provider.build({ ...settings, root, dockerfile, context, timeoutMs: BUILD_TIMEOUT_MS }, work),
  ).catch((error) => Promise.reject(withPlaceAndLog(error)));
}

/** Refuses build options for a task that names a ready image. */
export function refuseForPrebuilt({ imageSource }: Package, flags: Record<string, unknown>): void {
  const given = Object.keys(flags).find((flag) => flags[flag]);
  if (imageSource.kind !== "prebuilt" || !given) return;
  throw new UsageError(
    `${given} has no effect: the task uses the ready image ${imageSource.reference}.`,
    "Leave it out.",
  );
}
