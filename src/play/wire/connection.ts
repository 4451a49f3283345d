import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import { codeOf, messageOf } from "../../support/errors.js";
import { isObject, type JsonObject, showValue } from "../../support/json.js";
import { formatBytes, truncate } from "../../support/text.js";
import { WireFault } from "./fault.js";
import { MAX_REPLY_BYTES, type WireOptions } from "./http.js";
import { parseWireJson } from "./json.js";

export const MAX_EPISODE_BYTES = 8 * 1024 * 1024;
const MAX_UNASKED_FRAMES = 16;
const CLOSE_WAIT_MS = 1000;

export interface ConnectionOptions extends WireOptions {
  /** For all replies together. Default: 8 MiB. */
  maxBytes?: number | undefined;
  /** For one reply. Default: 1 MiB. */
  maxReplyBytes?: number | undefined;
  /** How long to retry a full server, which frees a slot a moment after its socket closes. Default: 10 s. */
  capacityWaitMs?: number | undefined;
}

export interface Frame {
  type: string;
  data?: unknown;
}

/** One request and its reply, as the server wrote it. */
export interface Exchange {
  request: Frame;
  /** How many steps had been sent since the reset, this one included. */
  step: number;
  raw: string;
  /** The reply's `data`. For a reset or a step: `observation`, `reward` and `done`, none of them checked yet. */
  data: JsonObject;
}

export function nameOfExchange({ request: { type }, step }: Pick<Exchange, "request" | "step">): string {
  if (type === "state") return step === 0 ? "the state after the reset" : `the state after step ${step}`;
  return type === "step" ? `step ${step}` : `the ${type}`;
}

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

function refusal(what: string, request: Frame, data: unknown): WireFault {
  const { code, message, errors } = isObject(data) ? data : ({} as JsonObject);
  const reasons = (Array.isArray(errors) ? errors : [])
    .filter(isObject)
    .slice(0, 5)
    .map(
      ({ loc, msg }) =>
        `${[loc]
          .flat()
          .map((key) => showValue(key).replaceAll('"', ""))
          .join(".")}: ${showValue(msg)}`,
    );
  const said = [typeof message === "string" ? message : showValue(data), ...reasons].join("; ");
  const action = request.type === "step" ? ` (${showValue(request.data)})` : "";
  const fixes: Record<string, string> = {
    VALIDATION_ERROR: "Make the action fit the server's action schema, and the observation fit its own.",
    CAPACITY_REACHED: "Free a session's slot when its socket closes.",
  };
  const name = typeof code === "string" ? truncate(code, 40) : undefined;
  return new WireFault(
    "refused",
    `${capitalised(what)}${action} was refused${name ? ` with ${name}` : ""}: ${truncate(said, 400)}`,
    {
      code: name,
      fix: (name && Object.hasOwn(fixes, name) ? fixes[name] : undefined) ?? "Fix the error that the server reports.",
    },
  );
}

/** One session on `/ws`, bounded in time and size. Unlike a client, it keeps replies raw and repairs nothing. */
export class Connection implements AsyncDisposable {
  #socket: WebSocket | undefined;
  #unread: string[] = [];
  /** Why no more frames will come, worded for the request that was waiting. */
  #ended: ((what: string) => unknown) | undefined;
  #wake: () => void = () => {};
  #bytes = 0;
  #steps = 0;
  #admitted = false;
  readonly #timer: NodeJS.Timeout;
  readonly #onAbort = (): void => this.#end(() => this.options.signal?.reason);

  private constructor(
    private readonly baseUrl: string,
    private readonly options: ConnectionOptions,
  ) {
    const timedOut = (what: string): WireFault =>
      new WireFault(
        "timeout",
        `${capitalised(what)} was not answered within the ${options.timeoutMs / 1000} s that the episode may take.`,
        {
          fix: "Find what the server waits for, or raise resources.episode_timeout_s.",
        },
      );
    this.#timer = setTimeout(() => this.#end(timedOut), options.timeoutMs);
    options.signal?.addEventListener("abort", this.#onAbort);
  }

  static async open(baseUrl: string, options: ConnectionOptions): Promise<Connection> {
    options.signal?.throwIfAborted();
    const connection = new Connection(baseUrl, options);
    try {
      await connection.#connect();
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  #end(reason: (what: string) => unknown): void {
    this.#ended ??= reason;
    this.#socket?.terminate();
    this.#wake();
  }

  async #until(what: string, isReady: () => boolean): Promise<void> {
    while (!isReady()) {
      if (this.#ended) throw this.#ended(what);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  async #connect(): Promise<void> {
    const { headers, maxBytes = MAX_EPISODE_BYTES, maxReplyBytes = MAX_REPLY_BYTES } = this.options;
    const socket = new WebSocket(`${this.baseUrl.replace(/^http/i, "ws")}/ws`, {
      headers,
      maxPayload: maxReplyBytes,
      perMessageDeflate: false,
    });
    this.#socket = socket;
    const end = (reason: (what: string) => WireFault): void => {
      if (this.#socket === socket) this.#end(reason);
    };
    const malformed = (problem: string, fix: string): void =>
      end((what) => new WireFault("malformed", `At ${what}, ${problem}.`, { fix }));
    let isOpen = false;
    socket.on("open", () => {
      isOpen = true;
      this.#wake();
    });
    socket.on("unexpected-response", (_, { statusCode }) =>
      end(
        () =>
          new WireFault("status", `The server has no WebSocket at /ws: the upgrade was answered with ${statusCode}.`, {
            code: statusCode,
          }),
      ),
    );
    socket.on("message", (message: Buffer, isBinary) => {
      if (this.#socket !== socket || this.#ended) return;
      this.#bytes += message.length;
      if (isBinary) malformed("the server sent a binary frame", "Send JSON in text frames.");
      else if (this.#bytes > maxBytes)
        malformed(
          `the episode's replies passed ${formatBytes(maxBytes)}`,
          "Send smaller observations, or play a shorter plan.",
        );
      else if (this.#unread.length >= MAX_UNASKED_FRAMES)
        malformed("the server flooded the socket with frames", "Send exactly one reply to each frame.");
      else this.#unread.push(message.toString());
      this.#wake();
    });
    socket.on("error", (error) => {
      if (codeOf(error) === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH")
        malformed(`a reply was larger than ${formatBytes(maxReplyBytes)}`, "Send smaller observations.");
      else end((what) => new WireFault("closed", `The connection failed at ${what}: ${messageOf(error)}.`));
    });
    socket.on("close", (code) =>
      end((what) => new WireFault("closed", `The server closed the connection (code ${code}) at ${what}.`)),
    );
    await this.#until("the upgrade to /ws", () => isOpen);
  }

  async #roundTrip(frame: Frame, what: string): Promise<{ raw: string; reply: JsonObject }> {
    if (!this.#ended) this.#socket?.send(JSON.stringify(frame), () => {});
    await this.#until(what, () => this.#unread.length > 0);
    const raw = this.#unread.shift() ?? "";
    let reply: unknown;
    try {
      reply = parseWireJson(raw);
    } catch {
      // Reported below, with the text.
    }
    if (isObject(reply)) return { raw, reply };
    throw new WireFault("malformed", `The reply to ${what} is not a JSON object: ${showValue(raw)}`, {
      fix: 'Answer {"type": …, "data": {…}}.',
    });
  }

  /** Sends a frame and waits for its reply. Throws `WireFault` unless that has the expected type and an object as `data`. */
  async request(request: Frame, replyType: string): Promise<Exchange> {
    const step = this.#steps;
    const what = nameOfExchange({ request, step });
    const giveUpAt = Date.now() + (this.options.capacityWaitMs ?? 10_000);
    for (let pause = 10; ; pause = Math.min(pause * 2, 500)) {
      const { raw, reply } = await this.#roundTrip(request, what);
      if (reply.type === replyType && isObject(reply.data)) {
        this.#admitted = true;
        return { request, step, raw, data: reply.data };
      }
      if (reply.type !== "error") {
        const fix = `Answer each ${request.type} with exactly one {"type": "${replyType}", "data": {…}}, and send nothing unasked.`;
        throw new WireFault("malformed", `The reply to ${what} is no ${replyType} frame: ${truncate(raw, 200)}`, {
          fix,
        });
      }
      const fault = refusal(what, request, reply.data);
      if (this.#admitted || fault.code !== "CAPACITY_REACHED" || Date.now() >= giveUpAt) throw fault;
      const refused = this.#socket;
      this.#socket = undefined;
      refused?.terminate();
      this.#ended = undefined;
      this.#unread = [];
      await sleep(pause, undefined, { signal: this.options.signal });
      await this.#connect();
    }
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

  /** Closes fully, so that a server with one slot can admit the next connection. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.options.signal?.removeEventListener("abort", this.#onAbort);
    const closed = (): WireFault => new WireFault("closed", "The connection is closed.");
    const socket = this.#socket;
    if (socket && !this.#ended) {
      const timer = setTimeout(() => this.#end(closed), CLOSE_WAIT_MS);
      socket.send('{"type":"close"}', () => {});
      socket.close(1000);
      await this.#until("the close", () => this.#ended !== undefined);
      clearTimeout(timer);
    }
    this.#end(closed);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
