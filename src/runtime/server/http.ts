import type { IncomingMessage, ServerResponse } from "node:http";
import { EnvironmentError, hasCode, messageOf } from "../errors.js";
import { expectObject, type Fault, invalid } from "../schema.js";
import type { JsonObject, MaybePromise } from "../values.js";

export interface Reply {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: string;
}

export interface Route {
  readonly method: "GET" | "POST" | "DELETE";
  readonly path: string;
  /** For the OpenAPI document. A route without one is left out of it. */
  readonly summary?: string;
  /** The JSON Schema of the request body. */
  readonly takes?: JsonObject;
  /** Whether it answers without the bearer token. */
  readonly open?: boolean;
  answer(body: string, request: IncomingMessage): MaybePromise<Reply>;
}

export class HttpError extends Error {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

export const json = (value: unknown, status = 200, headers: Record<string, string> = {}): Reply => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  body: JSON.stringify(value),
});

export const empty = (status: number, headers: Record<string, string> = {}): Reply => ({ status, headers, body: "" });

export function errorReply(error: unknown): Reply {
  if (error instanceof HttpError) return json({ detail: error.message }, error.status, error.headers);
  if (hasCode(error, "VALIDATION_ERROR")) return json({ detail: error.details.errors, message: error.message }, 422);
  return json({ detail: messageOf(error) }, hasCode(error, "CAPACITY_REACHED") ? 503 : 500);
}

/** The reference places a fault of the request's own keys under `body`. */
export function inBody(error: unknown): never {
  if (!hasCode(error, "VALIDATION_ERROR")) throw error;
  const errors = (error.details.errors as Fault[]).map((fault) => ({ ...fault, loc: ["body", ...fault.loc] }));
  throw new EnvironmentError(error.code, error.message, { errors });
}

/** No body at all is an empty object. */
export function parseBody(text: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw invalid("request", [{ type: "json_invalid", loc: [], msg: `not JSON: ${messageOf(error)}` }]);
  }
  return expectObject("request", value ?? {});
}

/** Windows shells write request files with a byte order mark, in UTF-8 or UTF-16. */
const decode = (bytes: Buffer): string =>
  bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8").replace(/^\uFEFF/, "");

export function readBody(request: IncomingMessage, maxBytes: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    // The rest is read and dropped: closing on a client that is still sending would cost it the answer.
    const refuse = (): void => {
      chunks.length = 0;
      request.removeAllListeners("data").resume();
      reject(new HttpError(413, `The request is over the limit of ${maxBytes} bytes (OPENENV_MAX_MESSAGE_BYTES).`));
    };
    request.on("error", reject).on("end", () => resolve(decode(Buffer.concat(chunks))));
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxBytes) refuse();
      else chunks.push(chunk);
    });
    if (Number(request.headers["content-length"]) > maxBytes) refuse();
  });
}

export function send(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, {
    ...headers,
    "content-length": Buffer.byteLength(body),
    "x-content-type-options": "nosniff",
  });
  response.end(body);
}

/** The path without a trailing slash, and the query. */
export function targetOf({ url = "/" }: IncomingMessage): { path: string; query: URLSearchParams } {
  const mark = url.includes("?") ? url.indexOf("?") : url.length;
  const path = `/${url.slice(0, mark).split("/").filter(Boolean).join("/")}`;
  return { path, query: new URLSearchParams(url.slice(mark + 1)) };
}
