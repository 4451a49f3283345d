import type { ConfigurationOptions, CoreV1Api, KubeConfig } from "@kubernetes/client-node";
import { messageOf } from "../../support/errors.js";
import { ProviderUnavailable } from "../../support/faults.js";
import { loadSdk } from "../remote/optional-sdk.js";

const REQUEST_TIMEOUT_MS = 60_000;

/** The namespace that sandboxes run in, and the way to it. */
export interface Cluster {
  config: KubeConfig;
  core: CoreV1Api;
  server: string;
  namespace: string;
  /** Whether pods' own addresses can be reached from here. */
  reachesPods: boolean;
  /** Options that give a call a time limit and a signal. */
  limited(signal?: AbortSignal): ConfigurationOptions;
}

function readConfig(config: KubeConfig): string {
  const fix = "Point KUBECONFIG at a cluster's kubeconfig, and choose a context with `kubectl config use-context`.";
  try {
    config.loadFromDefault();
  } catch (error) {
    // The parser goes on to quote the file, which holds credentials.
    throw new ProviderUnavailable(`The kubeconfig cannot be read: ${messageOf(error).split("\n")[0]}`, { fix });
  }
  // With no file at all, the client makes up a context for a local port.
  const server = config.getCurrentContext() === "loaded-context" ? undefined : config.getCurrentCluster()?.server;
  if (!server) throw new ProviderUnavailable("No kubeconfig names a current cluster.", { fix });
  return server.replace(/\/+$/, "");
}

function reachesPods(config: KubeConfig): boolean {
  const access = process.env.OPENENV_KUBERNETES_ACCESS;
  if (!access) return config.getCurrentContext() === "inClusterContext";
  if (access === "direct" || access === "port-forward") return access === "direct";
  throw new ProviderUnavailable(`OPENENV_KUBERNETES_ACCESS is ${JSON.stringify(access)}.`, {
    fix: "Set it to direct or port-forward.",
  });
}

export async function loadCluster(): Promise<Cluster> {
  const sdk = await loadSdk("kubernetes", "@kubernetes/client-node", () => import("@kubernetes/client-node"));
  const config = new sdk.KubeConfig();
  const server = readConfig(config);
  const context = config.getContextObject(config.getCurrentContext());
  return {
    config,
    core: config.makeApiClient(sdk.CoreV1Api),
    server,
    namespace: process.env.OPENENV_KUBERNETES_NAMESPACE || context?.namespace?.trim() || "default",
    reachesPods: reachesPods(config),
    limited(signal) {
      const deadline = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const accept = sdk.setHeaderMiddleware("Accept", "application/json, */*");
      const pre: typeof accept.pre = (request) => {
        request.setSignal(signal ? AbortSignal.any([signal, deadline]) : deadline);
        return accept.pre(request);
      };
      return { middleware: [{ ...accept, pre }], middlewareMergeStrategy: "append" };
    },
  };
}
