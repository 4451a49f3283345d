import { withReferenceArgs } from "../../launch/reference-args.js";
import type { Package } from "../../package/package.js";
import { openEngine } from "../../sandbox/docker/engine.js";
import { DockerProvider } from "../../sandbox/docker/index.js";
import type { BuildRequest } from "../../sandbox/provider.js";
import { UsageError } from "../../support/errors.js";
import { isValidReference, isValidTag } from "../../support/image-reference.js";
import type { WorkOptions } from "../../support/progress.js";
import { judge, lookOver } from "../gate.js";
import { checkPlatform, produceImage, refuseForPrebuilt } from "../image.js";
import { imageNameFor, tagFor } from "../names.js";
import type { PushOptions } from "../options.js";
import { openRelease } from "../release.js";
import { type ImagePush, shipment } from "../result.js";
import { holdsAnother, pushTag } from "./docker.js";
import { attachReports } from "./reports.js";
import { checkImageInput, stageImageInput } from "./stage.js";
import { tryImage } from "./trial.js";

/** Hands validation the very image that will go, and the staged files when it asks for a second build. */
class ReleaseProvider extends DockerProvider {
  built: { source: Package; stagedRoot: string; id: string } | undefined;

  override async build(request: BuildRequest, options?: WorkOptions): Promise<string> {
    const { source, stagedRoot, id = "" } = this.built ?? {};
    const isOwn = source?.imageSource.kind === "dockerfile" && request.dockerfile === source.imageSource.dockerfile;
    if (!stagedRoot || !isOwn || request.root !== source.root) return super.build(request, options);
    return request.noCache ? super.build({ ...request, root: stagedRoot }, options) : id;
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
  if (source.document?.variables) warn("The manifest's variables are set only on a Space, not in an image.");

  const { version } = source.manifest;
  const name = `${prefix}/${imageNameFor(source.manifest.name)}`;
  const tags = [...new Set(options.tags?.length ? options.tags : [tagFor(version || "latest"), "latest"])];
  const build = withReferenceArgs(source, options.build);
  const input = await checkImageInput(release, build, options);
  const isJudged = level !== undefined || (options.attachReports && !options.dryRun);
  if (!isJudged) await lookOver(release, { build, signal });
  const result: ImagePush = {
    kind: "registry",
    ...shipment(release, name, input.files, options.dryRun),
    ...{ tags, image_id: null, digest: null, reference: null, reports: null },
  };
  if (options.dryRun && !isJudged) return result;

  const provider = new ReleaseProvider(await openEngine(work), build.network);
  await using staged = await stageImageInput(source.root, input, signal);
  const id = await produceImage(provider, { ...source, root: staged.path }, build, work);
  provider.built = { source, stagedRoot: staged.path, id };
  const validation = isJudged
    ? await judge(release, { ...work, level: level ?? "static", build, provider }, level !== undefined)
    : undefined;
  if (options.dryRun) return result;
  if (!options.skipStart) await tryImage(provider, id, release, build, work);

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
  return { ...result, image_id: id, digest, reference: `${name}@${digest}`, reports };
}
