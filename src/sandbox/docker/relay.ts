import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { encodeFrame, readFrames } from "./frames.js";

/** As in probe/relay.py. */
const KINDS = { open: 0, data: 1, close: 2, taken: 3 } as const;
const NUMBER_MASK = 0xffffff;

export interface Relay {
  port: number;
  close(): void;
}

/** Listens on loopback, and carries each connection over the streams of a relay inside the sandbox's network. */
export async function startRelay(input: Writable, output: Readable): Promise<Relay> {
  const sockets = new Map<number, Socket>();
  let count = 0;
  const send = (kind: number, number: number, payload: Buffer = Buffer.alloc(0)): void => {
    if (input.writable) input.write(encodeFrame({ tag: (kind << 24) | number, payload }));
  };
  const server = createServer({ noDelay: true }, (socket) => {
    const number = count++ & NUMBER_MASK;
    sockets.set(number, socket);
    send(KINDS.open, number);
    socket.on("data", (chunk) => send(KINDS.data, number, chunk));
    socket.on("error", () => {});
    socket.on("close", () => {
      sockets.delete(number);
      send(KINDS.close, number);
    });
  });
  const dropAll = (): void => {
    for (const socket of sockets.values()) socket.destroy();
  };
  const close = (): void => {
    server.close();
    dropAll();
    input.destroy();
  };
  const deliver = async (): Promise<void> => {
    for await (const { tag, payload } of readFrames(output)) {
      const number = tag & NUMBER_MASK;
      if (tag >>> 24 === KINDS.close) sockets.get(number)?.end();
      else sockets.get(number)?.write(payload, () => send(KINDS.taken, number));
    }
  };
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  deliver().then(close, close);
  return { port, close };
}
