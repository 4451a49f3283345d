import type { Package } from "../package/package.js";
import { findPort } from "../package/port.js";
import { SERVED_ENV } from "../sandbox/profiles.js";
import type { BuildSettings, Provider, SandboxSpec } from "../sandbox/provider.js";
import { secondsIn } from "../support/seconds.js";

const DEFAULT_START_TIMEOUT_S = 120;

export interface LaunchSettings {
  /** Variables for the server. */
  env?: Record<string, string> | undefined;
  build?: BuildSettings | undefined;
}

/** How long a package's server may take to answer. */
export const startTimeoutOf = (pkg: Package | undefined): number =>
  Math.ceil(secondsIn("OPENENV_START_TIMEOUT", pkg?.options.start_timeout_s ?? DEFAULT_START_TIMEOUT_S) * 1000);

/** The launch that a served package declares. */
export function serverSpec(
  provider: Provider,
  pkg: Package,
  image: string,
  { env, build }: LaunchSettings,
): SandboxSpec {
  const { resources, network } = pkg.manifest;
  return {
    image,
    profile: "served",
    port: findPort(pkg, build?.buildArgs).port,
    resources: { cpu: resources.cpu, memoryMb: resources.memory_mb, diskMb: resources.disk_mb, gpus: resources.gpus },
    // Choosing a provider without images is choosing to run unconfined; the confinement checks then skip.
    network: provider.features.has("image")
      ? { mode: network.mode, allowedHosts: network.allowed_hosts }
      : { mode: "public" },
    env: { ...SERVED_ENV, ...env },
    localUrls: Object.keys(env ?? {}),
  };
}
