// The client's own Exec and PortForward have no back-pressure and drop the reason for a refusal.
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { PassThrough, type Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import type { V1Status } from "@kubernetes/client-node";
import { type ClientOptions, WebSocket } from "ws";
import { UnsupportedSpec } from "../../support/faults.js";
import type { RunningCommand } from "../provider.js";
import { quote } from "../remote/shell.js";
import { wordApiError } from "./api-errors.js";
import type { Cluster } from "./cluster.js";
import { CONTAINER } from "./manifests.js";

const EXEC = { protocol: "v5.channel.k8s.io", stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 };
const FORWARD = { protocol: "v4.channel.k8s.io", data: 0, portBytes: 2 };
const KEEPALIVE_MS = 30_000;

// The script comes as the first line of input: an address is short, and ends up in the cluster's audit log.
const READ_SCRIPT = `_nl='\n'; IFS= read -r _script && eval "eval $_script"`;
const asOneLine = (script: string): string => `${quote(script).replaceAll("\n", () => `'"$_nl"'`)}\n`;

export interface PodLink {
  cluster: Cluster;
  name: string;
  /** Closes every stream. */
  signal: AbortSignal;
}

type Receiver = (channel: number, data: Buffer, socket: WebSocket) => void;

/** Opens a WebSocket whose messages each start with the number of a channel. */
async function openChannels({ cluster, name, signal }: PodLink, path: string, protocols: string[], receive: Receiver) {
  const options = { handshakeTimeout: 60_000 } satisfies ClientOptions;
  await cluster.config.applyToHTTPSOptions(options as object);
  signal.throwIfAborted();
  const address = `${cluster.server}/api/v1/namespaces/${cluster.namespace}/pods/${name}/${path}`;
  const socket = new WebSocket(address, protocols, options);
  const drop = (): void => socket.terminate();
  const keepalive = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), KEEPALIVE_MS).unref();
  signal.addEventListener("abort", drop);
  socket.on("message", (data: Buffer) => data.length > 1 && receive(data.readUInt8(), data.subarray(1), socket));
  const closed = new Promise<void>((resolve) => socket.on("close", () => resolve())).then(() => {
    clearInterval(keepalive);
    signal.removeEventListener("abort", drop);
  });
  await new Promise((resolve, reject) => {
    socket.on("open", resolve).on("error", reject);
    socket.on("unexpected-response", async (_, response) => {
      reject({ code: response.statusCode, body: await text(response).catch(() => "") });
      drop();
    });
  });
  return { socket, closed };
}

function deliver(data: Buffer, to: Writable, socket: WebSocket): void {
  if (!to.writable || to.write(data) || socket.isPaused) return;
  const resume = (): void => {
    to.off("drain", resume).off("close", resume);
    socket.resume();
  };
  socket.pause();
  to.on("drain", resume).on("close", resume);
}

/** What is written once the other end has gone is dropped. */
const writerTo = (socket: WebSocket, channel: number, ending?: Buffer): Writable =>
  new Writable({
    write: (chunk, _, done) => socket.send(Buffer.concat([Buffer.of(channel), chunk]), () => done()),
    final: (done) => (ending ? socket.send(ending, () => done()) : done()),
  });

function exitCodeIn(report: string, stderr: Writable): number | null {
  let status: V1Status;
  try {
    status = JSON.parse(report);
  } catch {
    return null;
  }
  if (status.status === "Success") return 0;
  const code = status.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (code === undefined) stderr.write(`${status.message}\n`);
  return code === undefined ? null : Number(code);
}

export async function execShell(pod: PodLink, script: string): Promise<RunningCommand> {
  const query = new URLSearchParams({ container: CONTAINER, stdin: "true", stdout: "true", stderr: "true" });
  for (const word of ["/bin/sh", "-c", READ_SCRIPT]) query.append("command", word);
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  let report = "";
  const receive: Receiver = (channel, data, socket) => {
    if (channel === EXEC.status) report += data;
    else deliver(data, channel === EXEC.stdout ? stdout : stderr, socket);
  };
  const protocols = [EXEC.protocol, FORWARD.protocol];
  const { socket, closed } = await openChannels(pod, `exec?${query}`, protocols, receive).catch((error) => {
    throw wordApiError(pod.cluster, error);
  });
  if (socket.protocol !== EXEC.protocol) {
    socket.terminate();
    throw new UnsupportedSpec("This cluster cannot end a command's input.", { fix: "Use Kubernetes 1.30 or later." });
  }
  const stdin = writerTo(socket, EXEC.stdin, Buffer.of(EXEC.close, EXEC.stdin));
  stdin.write(asOneLine(script));
  const exited = closed.then(() => {
    const code = exitCodeIn(
      report,
      stderr.on("error", () => {}),
    );
    stdout.end();
    stderr.end();
    return code;
  });
  return { stdin, stdout, stderr, exited };
}

async function forward(pod: PodLink, port: number, local: Readable & Writable): Promise<void> {
  // Each channel opens by naming its port.
  let toSkip = FORWARD.portBytes;
  const receive: Receiver = (channel, data, socket) => {
    if (channel !== FORWARD.data) return;
    deliver(data.subarray(toSkip), local, socket);
    toSkip = 0;
  };
  const { socket, closed } = await openChannels(pod, `portforward?ports=${port}`, [FORWARD.protocol], receive);
  if (local.destroyed) return socket.close();
  local.on("close", () => socket.close()).pipe(writerTo(socket, FORWARD.data));
  await closed;
  local.end();
}

/** Listens on loopback, and carries each connection through the API server to a port of the pod. */
export async function forwardPort(pod: PodLink, port: number, onRefusal: (error: Error) => void): Promise<string> {
  const server = createServer({ noDelay: true }, (local) => {
    forward(
      pod,
      port,
      local.on("error", () => {}),
    ).catch((error) => {
      onRefusal(wordApiError(pod.cluster, error));
      local.destroy();
    });
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", signal: pod.signal }), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
