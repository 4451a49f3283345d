import { DEFAULT_RESOURCES, portOfImage } from "../../launch/connect.js";
import { withReferenceArgs } from "../../launch/reference-args.js";
import type { Package } from "../../package/package.js";
import { findPort } from "../../package/port.js";
import type { Provider, SandboxSpec } from "../../sandbox/provider.js";
import { openProvider } from "../../sandbox/providers.js";
import { BuildFailed, ProviderUnavailable } from "../../support/faults.js";
import { withProgress } from "../../support/progress.js";
import type { Settings } from "../settings.js";

/** A folder's code never runs unconfined as a fallback, so with no engine the error only names the way. */
export async function providerFor({ sandbox = "docker", signal, onProgress, build }: Settings): Promise<Provider> {
  if (typeof sandbox !== "string") return sandbox;
  return openProvider(sandbox, { signal, onProgress, build }).catch((error) => {
    if (sandbox !== "docker" || !(error instanceof ProviderUnavailable)) throw error;
    const fix = `${error.fix ?? ""} To run a folder that you trust unconfined, add --sandbox process.`;
    throw new ProviderUnavailable(error.message, { fix: fix.trim() });
  });
}

export async function specOfImage(provider: Provider, image: string, settings: Settings): Promise<SandboxSpec> {
  const { env, signal, onProgress } = settings;
  const port = Number(env?.PORT) || (await portOfImage(provider, image, { signal, onProgress }));
  return { image, profile: "served", resources: DEFAULT_RESOURCES, network: { mode: "public" }, port, env };
}

async function imageOf(provider: Provider, pkg: Package, { build, signal, onProgress }: Settings): Promise<string> {
  const { root, imageSource } = pkg;
  const work = { signal, onProgress };
  if (!provider.features.has("image")) return provider.build({ root, context: "." }, work);
  if (imageSource.kind === "prebuilt") return imageSource.reference;
  if (imageSource.kind === "missing") throw new BuildFailed(imageSource.finding.message, imageSource.finding);
  const request = {
    ...withReferenceArgs(pkg, build),
    root,
    dockerfile: imageSource.dockerfile,
    context: imageSource.context,
  };
  return withProgress(work, "Building the image", () => provider.build(request, work));
}

/** Builds a package, and gives the launch that its manifest declares. */
export async function specOfPackage(provider: Provider, pkg: Package, settings: Settings): Promise<SandboxSpec> {
  const { resources, network } = pkg.manifest;
  const isUnconfined = provider.name === "process";
  return {
    image: await imageOf(provider, pkg, settings),
    profile: "served",
    port: findPort(pkg, settings.build?.buildArgs).port,
    resources: { cpu: resources.cpu, memoryMb: resources.memory_mb, diskMb: resources.disk_mb, gpus: resources.gpus },
    network: isUnconfined ? { mode: "public" } : { mode: network.mode, allowedHosts: network.allowed_hosts },
    env: { PYTHONDONTWRITEBYTECODE: "1", PYTHONUNBUFFERED: "1", ...settings.env },
  };
}
