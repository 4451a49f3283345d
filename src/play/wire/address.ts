import { spaceAppUrl, spaceIdOf } from "../../runtime/space-address.js";
import { OpenEnvError } from "../../support/errors.js";
import { findHubToken, hubEndpoint } from "../../support/hub-access.js";
import { isObject } from "../../support/json.js";
import { answered, ask, type Endpoint, objectIn } from "./endpoint.js";

export interface AccessOptions {
  /** Sent as a bearer token to the server, whichever host it is. */
  token?: string | undefined;
  /** For each HTTP answer. The default is 5,000. */
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** What the Hub says of the Space behind an address. */
export interface SpaceFacts {
  id: string | undefined;
  /** Such as `RUNNING` or `PAUSED`. */
  stage: string | undefined;
  /** Whether the Hub said that there is no such Space, for all that this user may see. */
  unknown: boolean;
}

export interface Located {
  endpoint: Endpoint;
  space?: SpaceFacts;
}

// A timer that is set much longer than this fires at once.
const MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000;

/** Errors do not repeat the address, since it may hold a password. */
export function parseAddress(address: string): URL {
  const text = address.trim();
  const fix = "Write it as http://HOST:PORT, or give the address of a Space.";
  if (!text) throw new OpenEnvError("The server's URL is empty.", { fix });
  const full = text.includes("://") ? text : `http://${text}`;
  if (!/^https?:\/\/[^/]/i.test(full) || !URL.canParse(full)) {
    throw new OpenEnvError("Invalid runtime URL: it is not an http or https address.", { fix });
  }
  return new URL(full);
}

export const baseOf = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/+$/, "");

/** The id that a path such as `/spaces/owner/name/tree/main` names. */
export const spaceInPath = (path: string): string | undefined => spaceIdOf(`https://hf.co${path}`);

/** How the Hub's API names the Space at an address; undefined for any other server. */
export function spaceAt(url: URL): { id: string } | { subdomain: string } | undefined {
  const hub = hubEndpoint();
  const id =
    spaceIdOf(baseOf(url)) ?? (url.href.startsWith(`${hub}/`) ? spaceInPath(url.href.slice(hub.length)) : undefined);
  if (id) return { id };
  const [, subdomain] = /^https:\/\/([a-z0-9-]+)\.hf\.space$/.exec(url.origin) ?? [];
  return subdomain ? { subdomain } : undefined;
}

function authorizationFor({ username, password }: URL, token: string | undefined): string | undefined {
  if (token !== undefined && !/^[\x21-\x7e]+$/.test(token)) {
    throw new OpenEnvError("The token holds a space or a character outside ASCII.", { fix: "Copy it again." });
  }
  if (token) return `Bearer ${token}`;
  // In a URL both are ASCII with percent escapes, which may not be valid UTF-8.
  const bytes = `${username}:${password}`.replace(/%([0-9a-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return username || password ? `Basic ${Buffer.from(bytes, "latin1").toString("base64")}` : undefined;
}

/**
 * Finds the server that an address means. The user's Hub token goes to the Hub, and to a Space only once the Hub has
 * called that Space private: a stranger's public Space never sees it.
 */
export async function locate(address: string, { token, timeoutMs = 5000, signal }: AccessOptions): Promise<Located> {
  const url = parseAddress(address);
  const endpoint: Endpoint = {
    url: baseOf(url),
    authorization: authorizationFor(url, token),
    timeoutMs: Math.min(timeoutMs, MAX_TIMEOUT_MS),
    signal,
  };
  const named = spaceAt(url);
  if (!named) return { endpoint };

  const hubToken = token ?? findHubToken()?.value;
  const hub = { ...endpoint, url: hubEndpoint(), authorization: hubToken && `Bearer ${hubToken}` };
  const path = `/api/spaces/${"id" in named ? named.id : `by-subdomain/${named.subdomain}`}`;
  let reply = await ask(hub, path);
  // An expired token is refused even for a public Space.
  if (hubToken && answered(reply) && reply.status === 401)
    reply = await ask({ ...hub, authorization: undefined }, path);
  const info = answered(reply) && reply.status === 200 ? objectIn(reply) : {};
  const host = typeof info.host === "string" && URL.canParse(info.host) ? baseOf(new URL(info.host)) : undefined;
  const space: SpaceFacts = {
    id: "id" in named ? named.id : typeof info.id === "string" ? info.id : undefined,
    stage: isObject(info.runtime) && typeof info.runtime.stage === "string" ? info.runtime.stage : undefined,
    unknown: answered(reply) && [401, 403, 404].includes(reply.status),
  };
  const authorization = endpoint.authorization ?? (info.private === true ? hub.authorization : undefined);
  if (!("id" in named)) return { endpoint: { ...endpoint, authorization }, space };

  if (space.unknown) {
    throw new OpenEnvError(`The Hub shows no Space ${named.id}${hubToken ? " to your token" : ""}.`, {
      fix: "Check its name. If it is private, set HF_TOKEN to a token that can read it.",
    });
  }
  if (host) return { endpoint: { ...endpoint, url: host, authorization }, space };
  const appUrl = spaceAppUrl(named.id);
  const cause = answered(reply) ? `it answered ${reply.status}` : reply.failure;
  throw new OpenEnvError(
    `That is the page of the Space ${named.id}, and the Hub did not say where its app is: ${cause}.`,
    {
      fix: appUrl ? `Give the app's own address, which is usually ${appUrl}.` : "Give the app's own hf.space address.",
    },
  );
}
