import { getProxyForUrl } from "proxy-from-env";
import type { ProxyAgent } from "undici";
import { OpenEnvError } from "../support/errors.js";

const agents = new Map<string, ProxyAgent>();

/** Whether `HTTPS_PROXY`, `HTTP_PROXY` or `ALL_PROXY` applies to an address, and `NO_PROXY` does not. */
export const isProxied = (url: string): boolean => getProxyForUrl(url) !== "";

/** `fetch`, through the proxy that the environment names. Node's own pays those variables no attention. */
export async function fetchViaProxy(url: string, init: RequestInit): Promise<Response> {
  const proxy = getProxyForUrl(url);
  if (!proxy) return fetch(url, init);
  const undici = await import("undici");
  try {
    if (!agents.has(proxy)) agents.set(proxy, new undici.ProxyAgent(proxy));
  } catch {
    // The address is not shown, since it may hold a password.
    throw new OpenEnvError("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY does not name a proxy that can be used.", {
      fix: "Write it as http://HOST:PORT.",
    });
  }
  return undici.fetch(url, { ...init, dispatcher: agents.get(proxy) } as never) as unknown as Promise<Response>;
}
