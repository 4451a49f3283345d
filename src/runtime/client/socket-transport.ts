import { WebSocket } from "ws";
import { EnvironmentError, messageOf } from "../errors.js";
import { isObject, startTimer } from "../values.js";
import { type Address, DEFAULT_CONNECT_TIMEOUT_MS, DEFAULT_REPLY_TIMEOUT_MS } from "./address.js";
import { CLOSE_FRAME, unpromptedError } from "./exchanges.js";
import * as failures from "./failures.js";
import type { Transport } from "./transport.js";
import type { ConnectOptions } from "./types.js";

const MISSED_PINGS_ALLOWED = 2;
const GOODBYE_TIMEOUT_MS = 2000;

async function fetchJson(address: Address, path: string, limitMs: number): Promise<unknown> {
  const url = `${address.base}/${path}`;
  try {
    const signal = AbortSignal.timeout(limitMs || DEFAULT_CONNECT_TIMEOUT_MS);
    const response = await fetch(url + address.query, { headers: address.headers, signal });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return await response.json();
  } catch (cause) {
    const reason = messageOf((cause as Error).cause ?? cause);
    throw new EnvironmentError("CONNECTION_FAILED", `Cannot read ${url}: ${reason}.`, {}, { cause });
  }
}

/** Replies carry no id, so they are paired by order. Whatever puts that order in doubt ends the connection. */
export class SocketTransport implements Transport {
  readonly opened: Promise<void>;
  readonly #address: Address;
  readonly #socket: WebSocket;
  readonly #closed: Promise<unknown>;
  readonly #timeoutMs: number;
  readonly #waiting: { resolve(reply: string): void; reject(error: unknown): void }[] = [];
  #failure: { error: unknown } | undefined;
  #replyTimer: NodeJS.Timeout | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #missedPings = 0;

  constructor(address: Address, options: ConnectOptions) {
    const { connectTimeoutMs = DEFAULT_CONNECT_TIMEOUT_MS, pingIntervalMs = 20_000, signal } = options;
    const { maxMessageBytes: maxPayload = 100 * 2 ** 20 } = options;
    const socket = new WebSocket(address.socket, { headers: address.headers, maxPayload, perMessageDeflate: false });
    this.#address = address;
    this.#socket = socket;
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_REPLY_TIMEOUT_MS;
    this.#closed = new Promise((resolve) => socket.once("close", resolve));
    this.opened = new Promise((resolve, reject) => this.#waiting.push({ resolve: () => resolve(), reject }));
    this.#replyTimer = startTimer(
      () => this.#fail(failures.connectTimedOut(address, connectTimeoutMs)),
      connectTimeoutMs,
    );

    const abort = (): void => this.#fail(signal?.reason);
    signal?.addEventListener("abort", abort);
    let open = false;
    socket.on("open", () => {
      open = true;
      if (pingIntervalMs > 0) this.#heartbeat = setInterval(() => this.#ping(), pingIntervalMs).unref();
      this.#receive("");
    });
    socket.on("unexpected-response", async (_request, { statusCode = 0 }) => {
      clearTimeout(this.#replyTimer);
      const health = await fetchJson(address, "health", connectTimeoutMs).catch(() => undefined);
      this.#fail(failures.upgradeRefused(address, statusCode, isObject(health) && health.status === "healthy"));
    });
    socket.on("message", (data) => this.#receive(data.toString()));
    socket.on("pong", () => {
      this.#missedPings = 0;
    });
    socket.on("error", (error: NodeJS.ErrnoException) => {
      const tooBig = error.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH";
      const reason = tooBig
        ? `a reply is over ${maxPayload} bytes (maxMessageBytes)`
        : error.message || String(error.code);
      this.#fail(
        open
          ? failures.connectionLost(`The connection failed: ${reason}.`)
          : failures.unreachable(address, reason, error),
      );
    });
    socket.on("close", (code) => {
      signal?.removeEventListener("abort", abort);
      this.#fail(failures.closedByServer(code));
    });
  }

  send(request: string): Promise<string> {
    if (this.#failure) return Promise.reject(this.#failure.error);
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ resolve, reject }) === 1) this.#awaitReply();
      this.#socket.send(request);
    });
  }

  describe(what: "schema" | "metadata"): Promise<unknown> {
    return fetchJson(this.#address, what, DEFAULT_CONNECT_TIMEOUT_MS);
  }

  /** Lets the server close first, so that the slot is free by the time this resolves. */
  async close(): Promise<void> {
    if (this.#failure || this.#waiting.length > 0) {
      this.#fail(failures.closedByCaller());
    } else {
      this.#failure = { error: failures.closedByCaller() };
      this.#replyTimer = setTimeout(() => this.#socket.terminate(), GOODBYE_TIMEOUT_MS);
      this.#socket.send(CLOSE_FRAME);
    }
    await this.#closed;
  }

  /** A queued call's time starts when the one before it is answered. */
  #awaitReply(): void {
    this.#replyTimer = startTimer(() => this.#fail(failures.replyTimedOut(this.#timeoutMs)), this.#timeoutMs);
  }

  #receive(text: string): void {
    const caller = this.#waiting.shift();
    clearTimeout(this.#replyTimer);
    this.#missedPings = 0;
    if (!caller) this.#fail(unpromptedError(text));
    else if (this.#waiting.length > 0) this.#awaitReply();
    caller?.resolve(text);
  }

  #ping(): void {
    // A busy server may answer no ping, and a call has a time limit of its own.
    if (this.#waiting.length > 0) this.#missedPings = 0;
    if (this.#missedPings++ < MISSED_PINGS_ALLOWED) {
      this.#socket.ping();
      return;
    }
    const advice = "If a tunnel drops them, raise pingIntervalMs, or set it to 0.";
    this.#fail(failures.connectionLost(`The server answered no keepalive ping. ${advice}`));
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    clearTimeout(this.#replyTimer);
    clearInterval(this.#heartbeat);
    for (const caller of this.#waiting.splice(0)) caller.reject(this.#failure.error);
    this.#socket.terminate();
  }
}
