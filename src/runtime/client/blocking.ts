import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { Environment } from "../definition.js";
import { addressOf, DEFAULT_CONNECT_TIMEOUT_MS, DEFAULT_REPLY_TIMEOUT_MS } from "./address.js";
import { CLOSE_FRAME, type Exchange, exchanges, unpromptedError } from "./exchanges.js";
import * as failures from "./failures.js";
import type { BlockingClient, BlockingOptions, GenericEnvironment } from "./types.js";

const GOODBYE_TIMEOUT_MS = 2000;

type SocketEvent =
  | { kind: "open" }
  | { kind: "reply"; text: string }
  | { kind: "closed"; code: number }
  | { kind: "refused"; status: number; healthy: boolean }
  | { kind: "unreachable"; reason: string };

// The thread that holds the socket while the caller's is blocked. It is text, and uses Node's own WebSocket, because
// this module may be bundled into the caller's script: a thread that loaded the file would run that script again.
const SOCKET_THREAD = `
import("node:worker_threads").then(({ workerData: { address, port, posted } }) => {
  const { headers } = address;
  const post = (event) => {
    port.postMessage(event);
    Atomics.add(posted, 0, 1);
    Atomics.notify(posted, 0);
  };
  const unreachable = (error) => post({ kind: "unreachable", reason: error.cause?.message || error.cause?.code || error.message });
  const diagnose = async () => {
    const { status } = await fetch(address.socket.replace(/^ws/, "http"), { headers });
    const health = await fetch(address.base + "/health", { headers }).then((reply) => reply.json()).catch(() => null);
    post({ kind: "refused", status, healthy: health?.status === "healthy" });
  };
  try {
    const socket = new WebSocket(address.socket, { headers });
    socket.binaryType = "arraybuffer";
    socket.onerror = () => diagnose().catch(unreachable);
    socket.onmessage = ({ data }) => post({ kind: "reply", text: Buffer.from(data).toString() });
    socket.onopen = () => {
      socket.onerror = null;
      socket.onclose = ({ code }) => post({ kind: "closed", code });
      post({ kind: "open" });
    };
    port.on("message", (text) => socket.send(text));
  } catch (error) {
    unreachable(error);
  }
});`;

/**
 * Opens a session whose calls block, for scripts. The server must be in another process.
 *
 * @example
 * using client = connectSync("http://localhost:8000");
 * const { observation } = client.reset({ seed: 7 });
 */
export function connectSync<E extends Environment = GenericEnvironment>(
  target: string | URL,
  options: BlockingOptions = {},
): BlockingClient<E> {
  const { connectTimeoutMs = DEFAULT_CONNECT_TIMEOUT_MS, timeoutMs = DEFAULT_REPLY_TIMEOUT_MS } = options;
  const address = addressOf(target, options);
  const { port1: port, port2: threadPort } = new MessageChannel();
  const posted = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const thread = new Worker(SOCKET_THREAD, {
    eval: true,
    execArgv: "WebSocket" in globalThis ? [] : ["--experimental-websocket", "--no-warnings"],
    workerData: { address, port: threadPort, posted },
    transferList: [threadPort],
  });
  thread.unref();

  const nextEvent = (limitMs: number): SocketEvent | undefined => {
    const deadline = performance.now() + limitMs;
    for (;;) {
      const seen = Atomics.load(posted, 0);
      const event: SocketEvent | undefined = receiveMessageOnPort(port)?.message;
      if (event || Atomics.wait(posted, 0, seen, deadline - performance.now()) === "timed-out") return event;
    }
  };

  let failure: unknown;
  const fail = (error: unknown): unknown => {
    failure ??= error;
    port.close();
    void thread.terminate();
    return failure;
  };

  const opening = nextEvent(connectTimeoutMs || Number.POSITIVE_INFINITY);
  if (opening?.kind === "refused") throw fail(failures.upgradeRefused(address, opening.status, opening.healthy));
  if (opening?.kind === "unreachable") throw fail(failures.unreachable(address, opening.reason));
  if (opening?.kind !== "open") throw fail(failures.connectTimedOut(address, connectTimeoutMs));

  const ask = <Result>({ request, read }: Exchange<Result>): Result => {
    if (failure) throw failure;
    const early = nextEvent(0);
    if (early?.kind === "reply") throw fail(unpromptedError(early.text));
    if (!early) port.postMessage(request);
    const event = early ?? nextEvent(timeoutMs || Number.POSITIVE_INFINITY);
    if (event?.kind === "reply") return read(event.text);
    throw fail(event?.kind === "closed" ? failures.closedByServer(event.code) : failures.replyTimedOut(timeoutMs));
  };
  const close = (): void => {
    if (failure) return;
    port.postMessage(CLOSE_FRAME);
    nextEvent(GOODBYE_TIMEOUT_MS);
    fail(failures.closedByCaller());
  };
  const client: Record<keyof BlockingClient, unknown> = {
    reset: (data?: unknown) => ask(exchanges.reset(data)),
    step: (action: unknown) => ask(exchanges.step(action)),
    state: () => ask(exchanges.state()),
    listTools: () => ask(exchanges.listTools()),
    callTool: (name: string, input?: unknown) => ask(exchanges.callTool(name, input)),
    close,
    [Symbol.dispose]: close,
  };
  return client as BlockingClient<E>;
}
