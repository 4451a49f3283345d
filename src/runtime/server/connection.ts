import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import { isPromise } from "../values.js";
import { type Answer, type Dialogue, GOODBYE } from "./dialogues.js";
import type { Slot } from "./sessions.js";

const MISSED_PINGS_ALLOWED = 2;
const MAX_WAITING_FRAMES = 256;
const MAX_WAITING_BYTES = 2 ** 20;

export const NORMAL_CLOSURE = 1000;
export const SERVICE_RESTART = 1012;

/** One socket: answers its frames in order, and stops reading from a peer that sends faster than it is served. */
export class Connection {
  readonly #socket: WebSocket;
  readonly #stream: Duplex;
  readonly #slot: Slot;
  readonly #dialogue: Dialogue;
  readonly #onEnd: () => void;
  readonly #waiting: Buffer[] = [];
  #waitingBytes = 0;
  /** What holds up the next frame: a running call, or replies that the peer has not read. */
  #heldBy: "call" | "peer" | undefined;
  #missedPings = 0;
  #leaving = false;
  #ended = false;

  constructor(socket: WebSocket, stream: Duplex, slot: Slot, dialogue: Dialogue, onEnd: () => void) {
    this.#socket = socket;
    this.#stream = stream;
    this.#slot = slot;
    this.#dialogue = dialogue;
    this.#onEnd = onEnd;
    const end = (): void => this.#end();
    socket
      .on("message", (data) => this.#receive(data as Buffer))
      .on("close", end)
      .on("error", end);
    socket.on("pong", () => {
      this.#missedPings = 0;
    });
    // The peer may connect again as soon as it has hung up, which is before this side has finished closing.
    stream.on("end", end).on("finish", end);
  }

  ping(): void {
    // While this side is not reading, it cannot hear an answer.
    if (this.#socket.isPaused && this.#heldBy === "call") this.#missedPings = 0;
    if (this.#missedPings++ >= MISSED_PINGS_ALLOWED) this.terminate();
    else this.#socket.ping();
  }

  close(code: number, lastFrame?: string): void {
    this.#end();
    if (lastFrame !== undefined) this.#socket.send(lastFrame);
    this.#socket.close(code);
    this.#socket.resume();
  }

  /** Closes once the running call, if any, is answered. */
  leave(): void {
    this.#leaving = true;
    if (this.#heldBy !== "call") this.close(SERVICE_RESTART);
  }

  terminate(): void {
    this.#end();
    this.#socket.terminate();
  }

  #end(): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#waiting.length = 0;
    this.#onEnd();
  }

  #receive(data: Buffer): void {
    if (this.#ended) return;
    this.#missedPings = 0;
    if (!this.#heldBy) {
      this.#serve(data);
      return;
    }
    this.#waiting.push(data);
    this.#waitingBytes += data.length;
    if (this.#waiting.length > MAX_WAITING_FRAMES || this.#waitingBytes > MAX_WAITING_BYTES) this.#socket.pause();
  }

  #serve(data: Buffer): void {
    const answer = this.#dialogue.answer(data.toString());
    if (!isPromise(answer)) {
      this.#reply(answer);
      return;
    }
    this.#heldBy = "call";
    void answer.then((late) => {
      this.#heldBy = undefined;
      this.#reply(late);
      this.#catchUp();
    });
  }

  #reply(answer: Answer): void {
    if (this.#ended) return;
    this.#slot.usedAt = Date.now();
    if (typeof answer === "string") this.#socket.send(answer);
    if (answer === GOODBYE) this.close(NORMAL_CLOSURE);
    else if (this.#leaving) this.close(SERVICE_RESTART);
    else if (this.#stream.writableNeedDrain) this.#waitForPeer();
  }

  #waitForPeer(): void {
    this.#heldBy = "peer";
    this.#stream.once("drain", () => {
      this.#heldBy = undefined;
      this.#missedPings = 0;
      this.#catchUp();
    });
  }

  #catchUp(): void {
    while (!this.#heldBy && this.#waiting.length > 0) {
      const data = this.#waiting.shift() as Buffer;
      this.#waitingBytes -= data.length;
      this.#serve(data);
    }
    if (this.#waiting.length === 0 && this.#socket.isPaused) this.#socket.resume();
  }
}
