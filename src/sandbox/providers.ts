import type { Provider, ProviderOptions } from "./provider.js";

export type ProviderKind = "docker" | "process" | "kubernetes" | "novita";

const OPENERS: Record<ProviderKind, (options: ProviderOptions) => Promise<Provider>> = {
  docker: async (options) => (await import("./docker/index.js")).openDockerProvider(options),
  process: async (options) => (await import("./process/index.js")).openProcessProvider(options),
  kubernetes: async (options) => (await import("./kubernetes/index.js")).openKubernetesProvider(options),
  novita: async (options) => (await import("./novita/index.js")).openNovitaProvider(options),
};

export const PROVIDER_KINDS = Object.keys(OPENERS) as ProviderKind[];

/** Loads a provider and makes sure that it answers. Throws `ProviderUnavailable` otherwise. */
export const openProvider = (kind: ProviderKind, options: ProviderOptions = {}): Promise<Provider> =>
  OPENERS[kind](options);
