import { withPackageArgs } from "../../launch/build-args.js";
import { openEngine } from "../../sandbox/docker/engine.js";
import { DockerProvider } from "../../sandbox/docker/index.js";
import type { BuildRequest } from "../../sandbox/provider.js";
import { UsageError } from "../../support/errors.js";
import { isValidReference, isValidTag } from "../../support/image-reference.js";
import type { WorkOptions } from "../../support/progress.js";
import { validateRelease, warnOfStaticFailures } from "../gate.js";
import { checkPlatform, localImageOf, refuseForPrebuilt } from "../local-image.js";
import { imageNameFor, tagFor } from "../names.js";
import type { PushOptions } from "../options.js";
import { openRelease } from "../release.js";
import { type ImagePush, shipment } from "../result.js";
import { holdsAnother, platformOf, pushTag } from "./docker.js";
import { attachReports } from "./reports.js";
import { stageImage } from "./stage.js";
import { tryImage } from "./trial.js";

const USUAL_PLATFORM = "linux/amd64";

/** Hands validation the very image that will go, unless it asks for a second build. */
class ReleaseProvider extends DockerProvider {
  built: string | undefined;

  override async build(request: BuildRequest, options?: WorkOptions): Promise<string> {
    const isRelease = request.recipe !== undefined && !request.noCache;
    return (isRelease && this.built) || super.build(request, options);
  }
}

/** Registries take only lower case, while the accounts that name their folders often have capitals. */
function checkPrefix(registry: string): string {
  const prefix = registry.replace(/^https?:\/\/|\/+$/g, "").toLowerCase();
  if (isValidReference(`${prefix}/name`)) return prefix;
  // It is not shown, since it may hold a password.
  throw new UsageError(
    "--registry is not a prefix for an image's name.",
    "Write HOST or HOST/ACCOUNT, such as ghcr.io/acme. Tags go in --tag, and credentials to `docker login`.",
  );
}

function checkTags(tags: string[] = []): void {
  const bad = tags.find((tag) => !isValidTag(tag));
  if (bad === undefined) return;
  const fix = 'Give only what follows the ":", in up to 128 letters, digits, "_", "." and "-".';
  throw new UsageError(`--tag ${JSON.stringify(bad)} is not a tag.`, fix);
}

export async function pushImage(folder: string, registry: string, options: PushOptions): Promise<ImagePush> {
  const { signal, onProgress, validate: level } = options;
  const work = { signal, onProgress };
  const prefix = checkPrefix(registry);
  checkTags(options.tags);
  checkPlatform(options.build?.platform);
  const release = await openRelease(folder, options);
  const { source, warn } = release;
  refuseForPrebuilt(source, {
    "--base-image": options.baseImage,
    "--build-arg": options.build?.buildArgs,
    "--exclude": options.exclude,
    "--platform": options.build?.platform,
  });
  if (source.task && options.interface !== undefined) {
    throw new UsageError("A Harbor task has no page to turn on or off.", "Leave out --interface and --no-interface.");
  }
  if (source.task && options.exclude !== undefined) {
    throw new UsageError(
      "--exclude has no effect: a task is built as Harbor builds it.",
      "Use environment/.dockerignore.",
    );
  }
  if (source.document?.variables)
    warn("The manifest's variables reach an image only as build arguments. Set them where it runs.");

  const { version } = source.manifest;
  const name = `${prefix}/${imageNameFor(source.manifest.name)}`;
  const tags = [...new Set(options.tags?.length ? options.tags : [tagFor(version || "latest"), "latest"])];
  const build = withPackageArgs(source, options.build);
  const { files, staged } = await stageImage(release, build, options);
  const isJudged = level !== undefined || (options.attachReports && !options.dryRun);
  if (!isJudged) await warnOfStaticFailures(release, { build, signal });
  const result: ImagePush = {
    kind: "registry",
    ...shipment(release, name, files, options.dryRun),
    ...{ tags, image_id: null, platform: null, digest: null, reference: null, reports: null },
  };
  if (options.dryRun && !isJudged) return result;

  const provider = new ReleaseProvider(await openEngine(work), build.network);
  const stagedSource = { ...source, staged };
  const id = await localImageOf(provider, stagedSource, build, work);
  provider.built = id;
  const validation = isJudged
    ? await validateRelease(
        release,
        { ...work, level: level ?? "static", build, provider, package: stagedSource },
        level !== undefined,
      )
    : undefined;
  if (options.dryRun) return result;
  if (!options.skipStart) await tryImage(provider, id, release, build, work);

  const platform = await platformOf(provider.engine, id);
  if (platform !== USUAL_PLATFORM && build.platform === undefined) {
    const fix = staged ? ` To build for those, add --platform ${USUAL_PLATFORM}.` : "";
    warn(`The image is for ${platform} only, and most servers and sandboxes need ${USUAL_PLATFORM}.${fix}`);
  }
  for (const tag of tags.filter((tag) => /^v?\d/.test(tag))) {
    if (!(await holdsAnother(provider.engine, id, `${name}:${tag}`, work))) continue;
    warn(`${name}:${tag} is another image, and the tag will move to this one. Raise the version to keep both.`);
  }
  let digest = "";
  for (const tag of tags) digest = await pushTag(provider.engine, id, `${name}:${tag}`, work);
  const reports =
    validation && options.attachReports
      ? await attachReports(provider, validation, { name, digest }, warn, work)
      : null;
  return { ...result, image_id: id, platform, digest, reference: `${name}@${digest}`, reports };
}
