import { codeOf, messageOf, OpenEnvError } from "../../support/errors.js";
import { ProviderUnavailable, RetryableError, UnsupportedSpec } from "../../support/faults.js";
import { truncate } from "../../support/text.js";
import type { Cluster } from "./cluster.js";

/** How the client reports a reply that is not a success. */
interface Refusal {
  code?: unknown;
  body?: string | { message?: string };
  headers?: Record<string, string>;
}

export function statusOf(error: unknown): number | undefined {
  const code = (error as Refusal | undefined)?.code;
  return typeof code === "number" ? code : undefined;
}

function reasonOf({ body = "" }: Refusal): string {
  try {
    return truncate((typeof body === "string" ? JSON.parse(body) : body).message, 600);
  } catch {
    return truncate(String(body), 200);
  }
}

function wordForbidden(reason: string, namespace: string): OpenEnvError {
  const [, quota, used = ""] = /exceeded quota: (.*?used: (.*?), limited: .*)/.exec(reason) ?? [];
  if (quota) {
    // With nothing in use, no amount of waiting makes room.
    return used.split(",").every((amount) => amount.endsWith("=0"))
      ? new UnsupportedSpec(`One sandbox is more than the quota of the namespace ${namespace} allows: ${quota}`, {
          fix: "Declare fewer resources, or have the quota raised.",
        })
      : new RetryableError(`The quota of the namespace ${namespace} is used up: ${quota}`, {
          fix: "Run fewer sandboxes at once, run `openenv sandbox prune`, or have the quota raised.",
        });
  }
  if (/ cannot \w+ resource /.test(reason)) {
    return new ProviderUnavailable(`The cluster does not allow this: ${reason}`, {
      fix: `Ask for get, list, create and delete on pods, get and create on pods/exec and pods/portforward, get on pods/log, and create and delete on secrets, in the namespace ${namespace}.`,
    });
  }
  return new UnsupportedSpec(`The cluster refuses the sandbox: ${reason}`, {
    fix: reason.includes("PodSecurity")
      ? "A Harbor task may run as root: use a namespace at the Pod Security level baseline."
      : "Declare resources that the namespace admits, or use another one.",
  });
}

/** Puts a failed call to the API server into words. */
export function wordApiError({ server, namespace }: Cluster, error: unknown): OpenEnvError {
  if (error instanceof OpenEnvError) return error;
  const status = statusOf(error);
  if (status === undefined) {
    const timedOut = (error as Error).name === "AbortError";
    const Kind =
      timedOut || ["ECONNRESET", "ETIMEDOUT"].includes(codeOf(error) ?? "") ? RetryableError : ProviderUnavailable;
    const cause = timedOut ? "it did not answer in time" : messageOf(error).replace(/^request to .*? reason: /, "");
    return new Kind(`The cluster at ${server} cannot be reached: ${cause}`, {
      fix: "Check that `kubectl get pods` works with the same kubeconfig.",
    });
  }
  const reason = reasonOf(error as Refusal);
  if (status === 401) {
    return new ProviderUnavailable(`The cluster at ${server} does not accept the kubeconfig's credentials.`, {
      fix: "Log in to the cluster again.",
    });
  }
  if (status === 403) return wordForbidden(reason, namespace);
  if (status === 404 && reason.startsWith("namespaces ")) {
    return new ProviderUnavailable(`The cluster has no namespace ${namespace}.`, {
      fix: "Create it, or name another in OPENENV_KUBERNETES_NAMESPACE.",
    });
  }
  if (status === 409 || status === 429 || status >= 500) {
    const retryAfterMs = Number((error as Refusal).headers?.["retry-after"]) * 1000 || undefined;
    return new RetryableError(`The cluster is busy (${status}): ${reason}`, { retryAfterMs, fix: "Try again." });
  }
  return new (status === 422 ? UnsupportedSpec : OpenEnvError)(`The cluster refuses the request: ${reason}`);
}

/** Awaits a call. What is not there gives undefined. */
export async function unlessGone<T>(cluster: Cluster, call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw wordApiError(cluster, error);
  }
}
