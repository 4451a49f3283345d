import { UsageError } from "../support/errors.js";
import type { DockerProvider } from "./docker/index.js";
import type { Provider, ProviderOptions } from "./provider.js";

export type ProviderKind = "docker" | "process" | "kubernetes" | "novita";

const OPENERS: Record<ProviderKind, (options: ProviderOptions) => Promise<Provider>> = {
  docker: async (options) => (await import("./docker/index.js")).openDockerProvider(options),
  process: async () => new (await import("./process/index.js")).ProcessProvider(),
  kubernetes: async (options) => (await import("./kubernetes/index.js")).openKubernetesProvider(options),
  novita: async (options) => (await import("./novita/index.js")).openNovitaProvider(options),
};

export const PROVIDER_KINDS = Object.keys(OPENERS) as ProviderKind[];

/** Loads a provider and makes sure that it answers. Throws `ProviderUnavailable` otherwise. */
export async function openProvider(kind: ProviderKind, options: ProviderOptions = {}): Promise<Provider> {
  if (PROVIDER_KINDS.includes(kind)) return OPENERS[kind](options);
  throw new UsageError(`There is no provider ${JSON.stringify(kind)}.`, `Choose one of ${PROVIDER_KINDS.join(", ")}.`);
}

/** The provider that a `provider` option names or holds. */
export const chosenProvider = async (
  choice: ProviderKind | Provider | undefined,
  options: ProviderOptions,
): Promise<Provider> => (typeof choice === "object" ? choice : openProvider(choice ?? "docker", options));

/** @internal */
export const hasEngine = (provider: Provider): provider is DockerProvider => provider.features.has("engine");
