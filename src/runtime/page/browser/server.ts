// What the server says of itself, over HTTP.

import type { Schema } from "./schemas.js";
import { type Fields, isObject } from "./values.js";

const ANSWER_TIMEOUT_S = 15;

export const BASE = location.origin + location.pathname.replace(/(\/web)?\/*$/, "");

export interface Tool {
  name: string;
  description?: string;
  inputSchema: Schema;
}

export interface Description {
  metadata: { name: string; version?: string; description?: string; readme_content?: string };
  schemas: { action: Schema; reset: Schema };
  tools: Tool[];
  /** A server in production mode has no episodes. */
  toolsOnly: boolean;
}

export class NeedsToken extends Error {}

export function objectIn(text: string): Fields | undefined {
  try {
    const value = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The start of a reply, without the tags of a proxy's error page. */
export const excerptOf = (text: string): string =>
  JSON.stringify(
    text
      .slice(0, 5000)
      .replace(/<[^>]*>/g, " ")
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, 100),
  );

async function request<Reply>(path: string, token: string, body?: Fields): Promise<Reply> {
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_S * 1000);
  const headers: HeadersInit = token ? { authorization: `Bearer ${token}` } : {};
  const [{ ok, status }, text] = await fetch(BASE + path, {
    headers,
    signal,
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  })
    .then(async (response) => [response, await response.text()] as const)
    .catch(() => {
      const problem = signal.aborted ? `did not answer within ${ANSWER_TIMEOUT_S} s` : "cannot be reached";
      throw new Error(`The server ${problem}. Check that it is running, and look at its log.`);
    });
  const reply = objectIn(text);
  if (ok && reply) return reply as Reply;
  if (typeof reply?.detail === "string") throw new (status === 401 ? NeedsToken : Error)(reply.detail);
  throw new Error(
    `${path} answered ${status}${reply ? "" : ", and not in JSON"}: ${excerptOf(text)}. The server may still be starting, or a proxy may be answering for it.`,
  );
}

export async function describeServer(token: string): Promise<Description> {
  const [metadata, schemas, api, listing] = await Promise.all([
    request<Description["metadata"]>("/metadata", token),
    request<Description["schemas"]>("/schema", token),
    request<{ paths: Fields }>("/openapi.json", token),
    request<{ result?: { tools: Tool[] } }>("/mcp", token, { jsonrpc: "2.0", id: 1, method: "tools/list" }),
  ]);
  return { metadata, schemas, tools: listing.result?.tools ?? [], toolsOnly: !api.paths["/reset"] };
}
