import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { encodeFrame, type Frame, readFrames } from "./frames.js";
import type { LocalService } from "./local-services.js";

/** As in probe/relay.py. */
const KINDS = { open: 0, data: 1, close: 2, taken: 3 } as const;
const NUMBER_MASK = 0xffffff;
/** The numbers above these are for connections that the sandbox opens. */
const OWN_NUMBERS = 0x7fffff;

export interface Relay {
  port: number;
  close(): void;
}

/**
 * Listens on loopback, and carries each connection over the streams of a relay inside the sandbox's network.
 * Connections that come the other way can reach the `services`, and nothing else. Undefined if the relay never starts.
 */
export async function startRelay(
  input: Writable,
  output: Readable,
  services: LocalService[],
): Promise<Relay | undefined> {
  const frames = readFrames(output);
  // Its first frame says that it listens.
  if ((await frames.next()).done) return undefined;
  const sockets = new Map<number, Socket>();
  let count = 0;
  const send = (kind: number, number: number, payload: Buffer = Buffer.alloc(0)): void => {
    if (input.writable) input.write(encodeFrame({ tag: (kind << 24) | number, payload }));
  };
  const carry = (number: number, socket: Socket): void => {
    sockets.set(number, socket);
    socket.on("data", (chunk) => send(KINDS.data, number, chunk));
    socket.on("error", () => {});
    socket.on("close", () => {
      sockets.delete(number);
      send(KINDS.close, number);
    });
  };
  const server = createServer({ noDelay: true }, (socket) => {
    const number = count++ & OWN_NUMBERS;
    send(KINDS.open, number);
    carry(number, socket);
  });
  const close = (): void => {
    server.close();
    for (const socket of sockets.values()) socket.destroy();
    input.destroy();
  };
  const receive = ({ tag, payload }: Frame): void => {
    const [kind, number] = [tag >>> 24, tag & NUMBER_MASK];
    const service = kind === KINDS.open && services.find(({ sandboxPort }) => sandboxPort === Number(String(payload)));
    if (service) carry(number, connect({ host: service.host, port: service.port, noDelay: true }));
    else if (kind === KINDS.close) sockets.get(number)?.end();
    else sockets.get(number)?.write(payload, () => send(KINDS.taken, number));
  };
  const deliver = async (): Promise<void> => {
    for await (const frame of frames) receive(frame);
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  deliver().then(close, close);
  return { port, close };
}
