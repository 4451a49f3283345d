import WebSocket from "ws";
import { codeOf, messageOf } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { isObject, parseObject, showValue, tableAt } from "../../support/json.js";
import { loadAwareTimeout } from "../../support/load.js";
import { capitalised, formatBytes, truncate } from "../../support/text.js";
import { connectionTo, noteAnswer } from "../wire/direct-route.js";
import { orFault, WireFault } from "../wire/fault.js";
import type { WireOptions } from "../wire/http.js";
import { replyLimit, SMALLER_REPLIES } from "../wire/http.js";
import { parseWireJson, stringifyWireJson } from "../wire/json.js";
import type { Exchange, Frame, Session, ToolListing } from "./session.js";
import { nameOfExchange, refusal } from "./session.js";

const MAX_UNASKED_FRAMES = 16;
const CLOSE_WAIT_MS = 1000;
const METHOD_NOT_FOUND = -32601;
const INTERNAL_ERROR = -32603;

/** A session on `/ws`. Unlike a client, it keeps replies raw and repairs nothing. */
export class SocketSession implements Session {
  readonly #socket: WebSocket;
  readonly #unread: string[] = [];
  /** Why no more frames will come, worded for the request that was waiting. */
  #ended: ((what: string) => unknown) | undefined;
  #wake: () => void = () => {};
  /** A full server says so and hangs up at once, and what it said must still be read. */
  #hasOpened = false;
  #steps = 0;
  readonly #onAbort = (): void => this.#end(() => this.options.signal?.reason);

  private constructor(
    baseUrl: string,
    private readonly options: WireOptions,
  ) {
    const malformed = (problem: string, fix: string): void =>
      this.#end((what) => new WireFault("malformed", `At ${what}, ${problem}.`, { fix }));
    const closed = (message: (what: string) => string): void =>
      this.#end((what) => new WireFault("closed", message(what)));
    const { direct } = options;
    const maxPayload = replyLimit(options);
    options.signal?.addEventListener("abort", this.#onAbort);
    this.#socket = new WebSocket(`${baseUrl.replace(/^http/i, "ws")}/ws`, {
      headers: options.headers,
      maxPayload,
      perMessageDeflate: false,
      createConnection: direct && connectionTo(baseUrl, direct),
    })
      .on("open", () => {
        this.#hasOpened = true;
        this.#wake();
      })
      .on("unexpected-response", (_, { statusCode: code }) => {
        const message = `The server has no WebSocket at /ws: the upgrade was answered with ${code}.`;
        this.#end(() => new WireFault("status", message, { code }));
      })
      .on("message", (message: Buffer, isBinary) => {
        if (this.#ended) return;
        if (direct) noteAnswer(direct);
        if (isBinary) malformed("the server sent a binary frame", "Send JSON in text frames.");
        else if (this.#unread.length >= MAX_UNASKED_FRAMES)
          malformed("the server flooded the socket with frames", "Send exactly one reply to each frame.");
        else this.#unread.push(message.toString());
        this.#wake();
      })
      .on("error", (error) => {
        if (codeOf(error) === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH")
          malformed(`a reply was larger than ${formatBytes(maxPayload)}`, SMALLER_REPLIES);
        else closed((what) => `The connection failed at ${what}: ${messageOf(error)}.`);
      })
      .on("close", (code) => closed((what) => `The server closed the connection (code ${code}) at ${what}.`));
  }

  static async open(baseUrl: string, options: WireOptions, openingMs?: number): Promise<SocketSession> {
    options.signal?.throwIfAborted();
    const session = new SocketSession(baseUrl, options);
    await session.#until("the upgrade to /ws", () => session.#hasOpened, openingMs);
    return session;
  }

  #end(reason: (what: string) => unknown): void {
    this.#ended ??= reason;
    this.options.signal?.removeEventListener("abort", this.#onAbort);
    this.#socket.terminate();
    this.#wake();
  }

  async #until(what: string, isReady: () => boolean, timeoutMs = this.options.timeoutMs): Promise<void> {
    const cancelTimeout = loadAwareTimeout(timeoutMs, () => {
      const fix = "Find what the server waits for, or raise resources.episode_timeout_s.";
      const message = `${capitalised(what)} was not answered within ${timeoutMs / 1000} s.`;
      this.#end(() => new WireFault("timeout", message, { fix }));
    });
    try {
      while (!isReady()) {
        if (this.#ended) throw this.#ended(what);
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    } finally {
      cancelTimeout();
    }
  }

  /** Sends a frame and waits for its reply, which must have the expected type and an object as `data`. */
  async request(request: Frame, replyType: string, timeoutMs?: number): Promise<Exchange> {
    const step = this.#steps;
    const what = nameOfExchange({ request, step });
    if (!this.#ended) this.#socket.send(stringifyWireJson(request), () => {});
    await this.#until(what, () => this.#unread.length > 0, timeoutMs);
    const raw = this.#unread.shift() ?? "";
    const reply = parseObject(raw, parseWireJson);
    if (!reply) {
      const fix = 'Answer {"type": …, "data": {…}}.';
      throw new WireFault("malformed", `The reply to ${what} is not a JSON object: ${showValue(raw)}`, { fix });
    }
    if (reply.type === replyType && isObject(reply.data)) return { request, step, raw, data: reply.data };
    if (reply.type === "error") throw refusal({ request, step }, reply.data);
    const fix = `Answer each ${request.type} with exactly one {"type": "${replyType}", "data": {…}}, and send nothing else.`;
    throw new WireFault("malformed", `The reply to ${what} is no ${replyType} frame: ${truncate(raw, 200)}`, { fix });
  }

  reset(data: JsonObject): Promise<Exchange> {
    this.#steps = 0;
    return this.request({ type: "reset", data }, "observation");
  }

  step(action: unknown): Promise<Exchange> {
    this.#steps++;
    return this.request({ type: "step", data: action }, "observation");
  }

  state(): Promise<Exchange> {
    return this.request({ type: "state" }, "state");
  }

  async tools(): Promise<ToolListing | undefined> {
    const request = { type: "mcp", data: { jsonrpc: "2.0", id: 1, method: "tools/list", params: {} } };
    // Some servers pass over a frame that they do not know, in silence.
    const reply = await orFault(this.request(request, "mcp", Math.min(this.options.timeoutMs, 10_000)));
    if (reply instanceof WireFault) {
      if (reply.code === "UNKNOWN_TYPE") return undefined;
      throw reply;
    }
    const { error, result } = reply.data;
    const fix = 'Answer tools/list with {"result": {"tools": [{"name": …}]}}.';
    if (isObject(error)) {
      const hasNoMcp = error.code === INTERNAL_ERROR && error.message === "Environment does not support MCP";
      if (hasNoMcp || error.code === METHOD_NOT_FOUND) return undefined;
      throw new WireFault("refused", `tools/list was refused: ${showValue(error, 300)}`, { fix });
    }
    const { tools, nextCursor } = tableAt(result);
    if (Array.isArray(tools) && tools.every((tool) => isObject(tool) && typeof tool.name === "string"))
      return { tools, isPartial: Boolean(nextCursor) };
    const message = `tools/list did not give a list of named tools: ${showValue(reply.data, 300)}`;
    throw new WireFault("malformed", message, { fix });
  }

  /** Closes fully, so that a server with one slot can admit the next connection. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#ended) return;
    const timer = setTimeout(() => this.#socket.terminate(), CLOSE_WAIT_MS);
    this.#socket.send('{"type":"close"}', () => {});
    this.#socket.close(1000);
    await this.#until("the close", () => this.#ended !== undefined);
    clearTimeout(timer);
  }
}
