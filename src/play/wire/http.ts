import { request as httpRequest, type IncomingMessage } from "node:http";
import { messageOf } from "../../support/errors.js";
import { formatBytes, truncate } from "../../support/text.js";
import { WireFault } from "./fault.js";
import { parseWireJson } from "./json.js";

export const MAX_REPLY_BYTES = 1024 * 1024;

export interface WireOptions {
  /** For the whole request, or for the whole life of a connection. */
  timeoutMs: number;
  signal?: AbortSignal | undefined;
  headers?: Record<string, string> | undefined;
}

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
  { timeoutMs, signal, headers, body }: WireOptions & { body?: unknown },
): Promise<HttpReply> {
  const method = body === undefined ? "GET" : "POST";
  const what = `${method} ${path}`;
  const request = baseUrl.startsWith("https:") ? (await import("node:https")).request : httpRequest;
  const deadline = AbortSignal.timeout(Math.ceil(timeoutMs));
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const contentType = body === undefined ? {} : { "content-type": "application/json" };
      const outgoing = request(baseUrl + path, {
        method,
        agent: false,
        headers: { "accept-encoding": "identity", ...contentType, ...headers },
        signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
      });
      outgoing
        .on("response", resolve)
        .on("error", reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) {
        throw new WireFault("malformed", `${what} answered with more than ${formatBytes(MAX_REPLY_BYTES)}.`, {
          fix: "Send less.",
        });
      }
      chunks.push(chunk);
    }
    const text = Buffer.concat(chunks).toString();
    return { status: response.statusCode ?? 0, text, json: jsonOrNothing(text), headers: response.headers };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof WireFault) throw error;
    if (deadline.aborted) throw new WireFault("timeout", `${what} was not answered within ${timeoutMs / 1000} s.`);
    throw new WireFault("closed", `${what} got no answer: ${messageOf(error) || "the connection failed"}.`);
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
