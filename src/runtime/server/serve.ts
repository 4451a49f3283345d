import { createServer, type Server as HttpServer, type IncomingMessage, STATUS_CODES } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { blueprintOf } from "../blueprint.js";
import type { Environment } from "../definition.js";
import { EnvironmentError } from "../errors.js";
import { checkOrigin, checkToken } from "./access.js";
import { errorReply, HttpError, send, targetOf } from "./http.js";
import type { ServeOptions, Server } from "./options.js";
import { createRouter } from "./routes.js";
import { Sessions } from "./sessions.js";
import { ANNOUNCED_PORT, resolveSettings, type Settings } from "./settings.js";
import { closeOnSignal, windDown } from "./shutdown.js";
import { Sockets } from "./sockets.js";
import { isWorker, runWorker, Workers } from "./workers.js";

/** Trainers open their sessions all at once. */
const BACKLOG = 4096;

/** Longer than that of the usual proxies and clients, so that it is they who close an idle connection. */
const KEEP_ALIVE_MS = 75_000;

const LISTEN_FIXES: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop what holds it, or set PORT to another",
  EACCES: "the port needs privileges. Set PORT to one above 1023",
  EADDRNOTAVAIL: "the address is not this machine's. Set HOST to 127.0.0.1 or 0.0.0.0",
  ENOTFOUND: "the name is unknown. Set HOST to 127.0.0.1 or 0.0.0.0",
};

function listen(http: HttpServer, { host, port, report }: Settings): Promise<string> {
  return new Promise((resolve, reject) => {
    http.once("error", (cause: NodeJS.ErrnoException) => {
      const message = `Cannot listen on ${host}:${port}: ${LISTEN_FIXES[cause.code ?? ""] ?? cause.message}.`;
      reject(new EnvironmentError("LISTEN_FAILED", message, {}, { cause }));
    });
    http.listen({ host, port, backlog: BACKLOG }, () => {
      http.on("error", (error) => report("accepting a connection", error));
      const { address, port: taken } = http.address() as AddressInfo;
      const reachable = address === "0.0.0.0" || address === "::" ? "127.0.0.1" : address;
      resolve(`http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${taken}`);
    });
  });
}

function refuseUpgrade(stream: Socket, error: unknown): void {
  const { status, headers, body } = errorReply(error);
  const fields = { ...headers, connection: "close", "content-length": Buffer.byteLength(body) };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n${body}`, () => stream.destroy());
}

/** Some HTTP clients offer every server an upgrade to HTTP/2. Their request is served as if they had not. */
function declineUpgrade(http: HttpServer, request: IncomingMessage, stream: Socket, head: Buffer): void {
  const { upgrade: _offer, ...headers } = request.headers;
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  const again = `${request.method} ${request.url} HTTP/${request.httpVersion}\r\n${lines.join("")}\r\n`;
  stream.unshift(Buffer.concat([Buffer.from(again, "latin1"), head]));
  http.emit("connection", stream);
}

/**
 * Serves an environment: episodes on `/ws`, tools on `/mcp`, a page at `/`, and the protocol's HTTP routes.
 *
 * @example
 * await serve(environment); // on PORT, or 8000
 */
export async function serve(environment: Environment, options: ServeOptions = {}): Promise<Server> {
  const blueprint = blueprintOf(environment);
  const settings = resolveSettings(blueprint, options);
  const sessions = new Sessions(blueprint, settings);
  if (settings.workers > 1 && isWorker()) return runWorker(sessions);

  const sockets = new Sockets(sessions);
  const workers = settings.workers > 1 ? new Workers(sessions) : undefined;
  const route = createRouter(sessions);
  const requests = new Set<Promise<unknown>>();
  const streams = new Set<Socket>();

  const http = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    const answered = route(request)
      .catch(errorReply)
      .then((reply) => send(response, reply));
    requests.add(answered);
    void answered.then(() => requests.delete(answered));
  });

  http.on("upgrade", (request: IncomingMessage, stream: Socket, head: Buffer) => {
    if (request.headers.upgrade?.toLowerCase() !== "websocket") return declineUpgrade(http, request, stream, head);
    stream.on("error", () => stream.destroy());
    const { path, query } = targetOf(request);
    try {
      checkOrigin(request, settings);
      checkToken(request, settings);
      if (path !== "/ws" && path !== "/mcp") throw new HttpError(404, "The sockets are at /ws and /mcp.");
    } catch (error) {
      return refuseUpgrade(stream, error);
    }
    if (!query.has("session_id") && !sessions.full && workers?.take(request, stream, head)) return;
    streams.add(stream.once("close", () => streams.delete(stream)));
    sockets.accept(request, stream, head);
  });

  let closing: Promise<void> | undefined;
  const shutDown = async (): Promise<void> => {
    http.close();
    await Promise.all([windDown(sessions, sockets, Promise.all(requests)), workers?.stop()]);
    http.closeAllConnections();
    for (const stream of streams) stream.destroy();
    ignoreSignals?.();
  };
  const close = (): Promise<void> => {
    closing ??= shutDown();
    return closing;
  };
  const ignoreSignals = options.handleSignals === false ? undefined : closeOnSignal(close);

  let url: string;
  try {
    await workers?.start(settings.workers);
    url = await listen(http, settings);
  } catch (error) {
    await close();
    throw error;
  }
  const note = settings.mode === "production" ? " (production mode: tools only)" : "";
  if (process.env[ANNOUNCED_PORT] !== url.split(":").at(-1)) settings.log(`${blueprint.name} is at ${url}${note}`);
  return {
    url,
    get activeSessions() {
      return sessions.count;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
