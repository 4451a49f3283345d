import type { BuildContext } from "../package/files/context.js";
import { contextOf } from "../package/files/package-files.js";
import type { Package } from "../package/package.js";
import { BUILD_TASK } from "../sandbox/building.js";
import type { BuildRequest, BuildSettings, Provider } from "../sandbox/provider.js";
import { BuildFailed } from "../support/faults.js";
import type { WorkOptions } from "../support/progress.js";
import { withProgress } from "../support/progress.js";
import { withPackageArgs } from "./build-args.js";

/** Someone may be waiting for a first build of many GB, so only a forgotten one is cut short. */
const BUILD_TIMEOUT_MS = 6 * 60 * 60_000;

const buildTimeoutMs = ({ task }: Package): number =>
  (task?.timeLimits.find(({ name }) => name.includes("build_timeout"))?.seconds ?? BUILD_TIMEOUT_MS / 1000) * 1000;

/** How a package is built, by every command; undefined if its image is prebuilt. */
export function buildRequestFor(pkg: Package, settings: BuildSettings = {}): BuildRequest | undefined {
  const { root, imageSource } = pkg;
  if (imageSource.kind === "prebuilt") return undefined;
  const { dockerfile, context } =
    imageSource.kind === "dockerfile" ? imageSource : { dockerfile: undefined, context: "." };
  const own = withPackageArgs(pkg, settings);
  const files = (): BuildContext => pkg.staged?.context ?? (contextOf(pkg, own.buildArgs) as BuildContext);
  return { ...own, root, dockerfile, context, files, recipe: pkg.staged?.recipe, timeoutMs: buildTimeoutMs(pkg) };
}

/** What a provider launches for a package. Throws `BuildFailed` if the package is at fault. */
export async function imageOf(
  provider: Provider,
  pkg: Package,
  settings: BuildSettings | undefined,
  { signal, onProgress }: WorkOptions,
): Promise<string> {
  const { imageSource } = pkg;
  const work = { signal, onProgress };
  if (imageSource.kind === "prebuilt") return imageSource.reference;
  const request = buildRequestFor(pkg, settings) as BuildRequest;
  if (!provider.features.has("image")) return provider.build(request, work);
  if (imageSource.kind === "missing") throw new BuildFailed(imageSource.finding.message, imageSource.finding);
  return withProgress(work, BUILD_TASK, () => provider.build(request, work));
}
