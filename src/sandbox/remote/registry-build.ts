import { realpathSync } from "node:fs";
import type { ImageInspectInfo } from "dockerode";
import { ProviderUnavailable } from "../../support/faults.js";
import { type WorkOptions, withProgress } from "../../support/progress.js";
import { lastLines } from "../../support/text.js";
import { filesToSend } from "../building.js";
import type { BuildRequest } from "../provider.js";

const REGISTRY_PREFIX = /^[\w.-]+(:\d+)?(\/[a-z\d][a-z\d._-]*)*$/;

/** Where images go for a remote provider to pull them, such as `ghcr.io/me`. */
export function namedRegistry(): string | undefined {
  const registry = process.env.OPENENV_REGISTRY?.trim().replace(/\/+$/, "");
  if (!registry || REGISTRY_PREFIX.test(registry)) return registry || undefined;
  throw new ProviderUnavailable("OPENENV_REGISTRY is not the name of a registry.", {
    fix: "Write it as a host and a path in lower case, with no scheme or password, such as ghcr.io/me.",
  });
}

export interface PushedImage {
  /** By digest, which no node can have cached wrongly. */
  reference: string;
  settings: ImageInspectInfo["Config"];
}

/** Builds on the local engine, and pushes. */
export async function buildAndPush(
  registry: string,
  request: BuildRequest,
  options: WorkOptions = {},
): Promise<PushedImage> {
  const local = await (await import("../docker/index.js")).openDockerProvider(options);
  const id = await local.build({ ...request, files: () => filesToSend(realpathSync(request.root), request) }, options);
  const [repo, tag] = [`${registry}/openenv-sandbox`, id.replace("sha256:", "").slice(0, 16)];
  const image = local.engine.api.getImage(id);
  await image.tag({ repo, tag });
  return withProgress(options, `Pushing the image to ${registry}`, async () => {
    const { stdout, stderr } = await local.engine.docker(["push", `${repo}:${tag}`], { signal: options.signal });
    const digest = /digest: (sha256:[\da-f]{64})/.exec(stdout)?.[1];
    if (digest) return { reference: `${repo}@${digest}`, settings: (await image.inspect()).Config };
    throw new ProviderUnavailable(`The image cannot be pushed to ${registry}: ${lastLines(stderr, 1)}`, {
      fix: `Check OPENENV_REGISTRY, and run \`docker login ${registry.split("/")[0]}\`.`,
    });
  });
}
