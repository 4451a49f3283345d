import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { EnvironmentError } from "../errors.js";
import { quote } from "../values.js";
import { Connection, NORMAL_CLOSURE } from "./connection.js";
import { EPISODE_PROTOCOL, MCP_PROTOCOL } from "./dialogues.js";
import { targetOf } from "./http.js";
import type { Sessions, Slot } from "./sessions.js";

/** Every socket of one process, with one heartbeat for them all. */
export class Sockets {
  readonly #sessions: Sessions;
  readonly #server: WebSocketServer;
  readonly #connections = new Set<Connection>();
  readonly #heartbeat: NodeJS.Timeout | undefined;
  #onEmpty: (() => void) | undefined;

  constructor(sessions: Sessions) {
    const { maxMessageBytes, pingIntervalMs } = sessions.settings;
    this.#sessions = sessions;
    this.#server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: maxMessageBytes });
    const pingAll = (): void => {
      for (const connection of this.#connections) connection.ping();
    };
    if (pingIntervalMs > 0) this.#heartbeat = setInterval(pingAll, pingIntervalMs).unref();
  }

  /** Completes an upgrade. `onEnd` is called when the socket's session is given up. */
  accept(request: IncomingMessage, stream: Duplex, head: Buffer, onEnd?: () => void): void {
    this.#server.handleUpgrade(request, stream, head, (socket) => this.#start(socket, stream, request, onEnd));
  }

  /** Resolves once every socket has had the answer to its running call, and has been told to leave. */
  drain(): Promise<void> {
    return new Promise((resolve) => {
      this.#onEmpty = resolve;
      if (this.#connections.size === 0) resolve();
      for (const connection of this.#connections) connection.leave();
    });
  }

  terminate(): void {
    clearInterval(this.#heartbeat);
    for (const connection of this.#connections) connection.terminate();
  }

  #claim(sessionId: string | null): Slot {
    if (sessionId === null) return this.#sessions.open({ outlivesSocket: false });
    const slot = this.#sessions.find(sessionId);
    if (slot && !slot.hangUp) return slot;
    const problem = slot ? "has a socket already" : "is unknown, closed or expired";
    throw new EnvironmentError("SESSION_ERROR", `The session ${quote(sessionId)} ${problem}.`);
  }

  #start(socket: WebSocket, stream: Duplex, request: IncomingMessage, onEnd: (() => void) | undefined): void {
    const { path, query } = targetOf(request);
    const protocol = path === "/mcp" ? MCP_PROTOCOL : EPISODE_PROTOCOL;
    let slot: Slot;
    try {
      slot = this.#claim(query.get("session_id"));
    } catch (error) {
      refuse(socket, protocol.refusal(error));
      return;
    }
    const connection = new Connection(socket, stream, slot, protocol.start(slot, this.#sessions), () => {
      this.#connections.delete(connection);
      slot.hangUp = undefined;
      slot.usedAt = Date.now();
      if (!slot.outlivesSocket) this.#sessions.close(slot);
      onEnd?.();
      if (this.#connections.size === 0) this.#onEmpty?.();
    });
    slot.hangUp = (error) => connection.close(NORMAL_CLOSURE, protocol.refusal(error));
    this.#connections.add(connection);
  }
}

const REFUSAL_LINGER_MS = 1000;

/** Closing waits a moment for the first request: Python clients that find the socket closed never read the reason. */
function refuse(socket: WebSocket, reason: string): void {
  const close = (): void => socket.close(NORMAL_CLOSURE);
  const timer = setTimeout(close, REFUSAL_LINGER_MS).unref();
  socket
    .on("error", () => {})
    .once("message", close)
    .once("close", () => clearTimeout(timer));
  socket.send(reason);
}
