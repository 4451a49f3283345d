import type { Agent, ClientRequest } from "node:http";
import { request as httpRequest, type IncomingMessage } from "node:http";
import type { DirectAddress } from "../../sandbox/provider.js";
import { codeOf, messageOf } from "../../support/errors.js";
import { loadAwareTimeout } from "../../support/load.js";
import { formatBytes, truncate } from "../../support/text.js";
import { WireFault } from "./fault.js";
import { parseWireJson, stringifyWireJson } from "./json.js";

const DEFAULT_REPLY_BYTES = 64 * 1024 * 1024;

export interface WireOptions {
  /** For each reply. */
  timeoutMs: number;
  maxReplyBytes?: number | undefined;
  signal?: AbortSignal | undefined;
  headers?: Record<string, string> | undefined;
  /** A quicker way to the same server, for sessions. */
  direct?: DirectAddress | undefined;
}

export const replyLimit = ({ maxReplyBytes }: WireOptions): number => maxReplyBytes ?? DEFAULT_REPLY_BYTES;

export const SMALLER_REPLIES = "Send smaller observations, or raise limits.reply_mb in validation/options.yaml.";

export interface HttpReply {
  status: number;
  text: string;
  /** Undefined if the body is not JSON. */
  json: unknown;
  headers: IncomingMessage["headers"];
}

function jsonOrNothing(text: string): unknown {
  try {
    return parseWireJson(text);
  } catch {
    return undefined;
  }
}

/** One bounded request, with no proxy, redirect or compression. A `body` makes it a JSON POST. */
export async function requestHttp(
  baseUrl: string,
  path: string,
  options: WireOptions & { body?: unknown; agent?: Agent },
): Promise<HttpReply> {
  const { timeoutMs, signal, headers, body, agent = false } = options;
  const method = body === undefined ? "GET" : "POST";
  const what = `${method} ${path}`;
  const request = baseUrl.startsWith("https:") ? (await import("node:https")).request : httpRequest;
  const text = body === undefined ? undefined : stringifyWireJson(body);
  let outgoing: ClientRequest | undefined;
  let isLate = false;
  const cancelTimeout = loadAwareTimeout(timeoutMs, () => {
    isLate = true;
    outgoing?.destroy();
  });
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const contentType = body === undefined ? {} : { "content-type": "application/json" };
      outgoing = request(baseUrl + path, {
        method,
        agent,
        headers: { "accept-encoding": "identity", ...contentType, ...headers },
        signal,
      });
      outgoing.on("response", resolve).on("error", reject).end(text);
    });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response) {
      size += chunk.length;
      if (size > replyLimit(options)) {
        throw new WireFault("malformed", `${what} answered with more than ${formatBytes(replyLimit(options))}.`, {
          fix: SMALLER_REPLIES,
        });
      }
      chunks.push(chunk);
    }
    const answer = Buffer.concat(chunks).toString();
    return { status: response.statusCode ?? 0, text: answer, json: jsonOrNothing(answer), headers: response.headers };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof WireFault) throw error;
    if (isLate) throw new WireFault("timeout", `${what} was not answered within ${timeoutMs / 1000} s.`);
    // The server may close a kept connection just as a request is sent on it.
    if (outgoing?.reusedSocket && codeOf(error) === "ECONNRESET") return requestHttp(baseUrl, path, options);
    const said = messageOf(error) || "the connection failed";
    throw new WireFault("closed", `${what} got no answer: ${said}.`, { code: codeOf(error), said });
  } finally {
    cancelTimeout();
  }
}

/** The JSON of a request that must answer 200. */
export async function requestJson(
  baseUrl: string,
  path: string,
  options: WireOptions & { body?: unknown },
): Promise<unknown> {
  const { status, text, json } = await requestHttp(baseUrl, path, options);
  const what = `${options.body === undefined ? "GET" : "POST"} ${path}`;
  const said = truncate(text.trim().replace(/\s+/g, " "), 200);
  if (status !== 200)
    throw new WireFault("status", `${what} answered ${status}${said ? `: ${said}` : "."}`, { code: status });
  if (json === undefined) throw new WireFault("malformed", `${what} did not answer with JSON: ${said}`);
  return json;
}
