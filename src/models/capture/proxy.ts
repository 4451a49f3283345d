import { createHash, randomBytes } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { parseObject } from "../../support/json.js";
import { readBody } from "../api.js";
import { type ChatModel, ModelError } from "../chat.js";
import { ANTHROPIC } from "./anthropic-dialect.js";
import { badRequest, type Dialect } from "./dialect.js";
import { OPENAI } from "./openai-dialect.js";
import { responsesDialect } from "./responses-dialect.js";
import type { Turn } from "./trace.js";

export interface ProxyOptions {
  /** Answers the agents' calls. */
  model: ChatModel;
  /** What `GET /v1/models` lists. */
  modelName: string;
  /** How often a waiting stream is sent a comment. Until the first, a failure has its own HTTP status. Default: 10,000. */
  keepAliveMs?: number | undefined;
}

export interface SessionOptions {
  /** Takes the place of the proxy's model for this episode. */
  model?: ChatModel | undefined;
  /** Answers JSON-RPC on `/mcp`; undefined for a notification. */
  mcp?: ((message: JsonObject) => Promise<JsonObject | undefined>) | undefined;
}

/** One episode's calls. Disposing of it revokes its key, and cancels the calls that still run. */
export interface CaptureSession extends Disposable {
  /** The API key to give the agent. */
  readonly key: string;
  readonly turns: readonly Turn[];
}

export interface CaptureProxy extends AsyncDisposable {
  /** On loopback. OpenAI clients take it with `/v1`, and Anthropic clients without. */
  readonly url: string;
  open(options?: SessionOptions): CaptureSession;
  close(): Promise<void>;
}

interface Session extends SessionOptions {
  model: ChatModel;
  turns: Turn[];
  ending: AbortController;
  responses: Dialect;
}

interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  dialect: Dialect;
}

/** Sessions are found by digest, so that the time of a look-up says nothing of a key. */
const digest = (key: string): string => createHash("sha256").update(key).digest("hex");

const keysIn = ({ headers }: IncomingMessage): string[] =>
  [headers["x-api-key"], headers.authorization?.replace(/^Bearer +/i, "")].flatMap((key) => key ?? []);

function sendJson(response: ServerResponse, status: number, body: JsonObject): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function sendEvents(response: ServerResponse, text: string): void {
  if (!response.headersSent)
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  response.write(text);
}

async function readObject(request: IncomingMessage): Promise<JsonObject> {
  const body = parseObject(await readBody(request));
  if (!body) throw badRequest("The body is not a JSON object.");
  return body;
}

/** The engine is never streamed. Its whole reply is checked and stored, and only then played to the caller. */
async function complete({ request, response, dialect }: Exchange, session: Session, keepAliveMs: number) {
  const body = await readObject(request);
  const chat = dialect.read(body);
  const isStreamed = body.stream === true;
  const timer = isStreamed ? setInterval(() => sendEvents(response, ": waiting\n\n"), keepAliveMs) : undefined;
  // A caller that leaves does not cancel the call.
  const reply = await session.model(chat, session.ending.signal).finally(() => clearInterval(timer));
  session.turns.push({ request: chat, reply, abandoned: response.destroyed });
  if (!isStreamed) return sendJson(response, 200, dialect.whole(reply, body));
  sendEvents(response, dialect.streamed(reply, body));
  response.end();
}

async function route(exchange: Exchange, session: Session, { modelName, keepAliveMs = 10_000 }: ProxyOptions) {
  const { request, response } = exchange;
  const line = `${request.method} ${request.url?.replace(/^\/v1|\/*(\?.*)?$/g, "")}`;
  if (/^POST \/(chat\/completions|responses|messages)$/.test(line)) return complete(exchange, session, keepAliveMs);
  if (line === "GET /models") {
    return sendJson(response, 200, { object: "list", data: [{ id: modelName, object: "model" }] });
  }
  if (line.endsWith(" /mcp") && session.mcp) {
    if (request.method !== "POST") return void response.writeHead(405, { allow: "POST" }).end();
    const answer = await session.mcp(await readObject(request));
    return answer ? sendJson(response, 200, answer) : void response.writeHead(202).end();
  }
  throw new ModelError(`${line} is not served. Use /v1/chat/completions, /v1/responses or /v1/messages.`, 404);
}

function dialectOf({ url = "" }: IncomingMessage, session: Session | undefined): Dialect {
  if (/^(\/v1)?\/messages/.test(url)) return ANTHROPIC;
  return session && /^(\/v1)?\/responses/.test(url) ? session.responses : OPENAI;
}

function refuse({ response, dialect }: Exchange, error: unknown): void {
  const given = error instanceof ModelError ? error.status : undefined;
  const status = given !== undefined && given >= 400 ? given : 502;
  if (response.headersSent) response.end(dialect.errorEvent(messageOf(error), status));
  else sendJson(response, status, dialect.error(messageOf(error), status));
}

/** Starts a server that speaks OpenAI's two APIs and Anthropic's, and records each call under its caller's key. */
export async function startCaptureProxy(options: ProxyOptions): Promise<CaptureProxy> {
  const sessions = new Map<string, Session>();
  const server = createServer((request, response) => {
    const [session] = keysIn(request).flatMap((key) => sessions.get(digest(key)) ?? []);
    const exchange = { request, response, dialect: dialectOf(request, session) };
    if (!session) return refuse(exchange, new ModelError("The API key is not that of a running episode.", 401));
    route(exchange, session, options).catch((error) => refuse(exchange, error));
  });
  // An agent may think for long between two calls, and would send the next into a connection that is closing.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");

  const end = (id: string): void => {
    sessions.get(id)?.ending.abort(new ModelError("The episode is over.", 410));
    sessions.delete(id);
  };
  const close = async (): Promise<void> => {
    for (const id of sessions.keys()) end(id);
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    open({ model = options.model, mcp } = {}) {
      const key = `openenv-${randomBytes(24).toString("hex")}`;
      const turns: Turn[] = [];
      const ending = new AbortController();
      setMaxListeners(0, ending.signal);
      sessions.set(digest(key), { model, mcp, turns, ending, responses: responsesDialect() });
      return { key, turns, [Symbol.dispose]: () => end(digest(key)) };
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
