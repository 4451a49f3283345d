// An engine's port proxy costs as much CPU as a small server does, so sessions go past it where they can.

import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { DirectAddress } from "../../sandbox/provider.js";

/** An engine gives a dead container's address to the next one, which takes longer than this to start. */
const SAFE_MS = 100;

const lastHeard = new WeakMap<DirectAddress, number>();

async function directSocket(direct: DirectAddress): Promise<Socket | undefined> {
  if (performance.now() - (lastHeard.get(direct) ?? -Infinity) > SAFE_MS) return undefined;
  const socket = connect(direct);
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(SAFE_MS) });
    return socket;
  } catch {
    return void socket.destroy();
  }
}

/** Goes straight to a server that has only just answered, and otherwise to its `url`. */
export function connectionTo(url: string, direct: DirectAddress): typeof connect {
  const { hostname, port } = new URL(url);
  const create = (_: unknown, onSocket: (error: null, socket: Socket) => void): void =>
    void directSocket(direct).then((socket) => onSocket(null, socket ?? connect(Number(port), hostname)));
  // The types of `ws` lack the form with a callback, which Node's HTTP client takes.
  return create as unknown as typeof connect;
}

export const noteAnswer = (direct: DirectAddress): void => void lastHeard.set(direct, performance.now());
