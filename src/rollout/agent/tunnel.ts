import { connect, type Socket } from "node:net";
import type { RunningCommand, Sandbox } from "../../sandbox/provider.js";
import { OpenEnvError } from "../../support/errors.js";
import { RELAYS } from "./relays.js";

/** The other end runs beside the agent, so it is not trusted to keep to the protocol. */
const LIMITS = { lineLength: 1024 * 1024, connections: 256 };
const LOOK_TIMEOUT_MS = 60_000;

export interface Tunnel extends Disposable {
  /** Where the far side reaches the server. */
  readonly url: string;
}

/** Joins the connections of a running relay to one port of this machine's loopback. */
export function tunnelOver({ stdin, stdout, stderr }: RunningCommand, port: number): Promise<Tunnel> {
  const sockets = new Map<string, Socket>();
  const close = (): void => {
    for (const socket of sockets.values()) socket.destroy();
    stdin.end();
  };
  const send = (id: string, hex: string): boolean => stdin.writable && stdin.write(`${id} ${hex}\n`);
  function open(id: string): Socket {
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    socket.on("data", (bytes) => send(id, bytes.toString("hex")));
    socket.on("close", () => sockets.delete(id) && send(id, ""));
    sockets.set(id, socket);
    return socket;
  }
  function carry(line: string): void {
    const [id = "", hex = ""] = line.split(" ");
    if (!hex) sockets.get(id)?.destroy();
    else if (sockets.has(id) || sockets.size < LIMITS.connections) (sockets.get(id) ?? open(id)).write(hex, "hex");
    else send(id, "");
  }

  stdin.on("error", () => {});
  stderr.resume();
  return new Promise((resolve, reject) => {
    let pending = "";
    let url: string | undefined;
    const fail = (): void => {
      close();
      reject(new OpenEnvError("The relay to the capture proxy did not start in the task's sandbox."));
    };
    stdout.setEncoding("latin1").on("end", fail).on("close", fail).on("error", fail);
    stdout.on("data", (chunk: string) => {
      const lines = (pending + chunk).split("\n");
      pending = lines.pop() ?? "";
      if (pending.length > LIMITS.lineLength) stdout.destroy();
      for (const line of lines) {
        if (url) carry(line);
        else if (!/^\d+$/.test(line)) fail();
        else {
          url = `http://127.0.0.1:${line}`;
          resolve({ url, [Symbol.dispose]: close });
        }
      }
    });
  });
}

/** Makes a server of ours reachable inside a sandbox, and nothing else. It needs no network, so any provider will do. */
export async function tunnelInto(sandbox: Sandbox, port: number, signal: AbortSignal): Promise<Tunnel> {
  const names = Object.keys(RELAYS) as (keyof typeof RELAYS)[];
  const look = 'for name; do command -v "$name" >/dev/null && echo "$name" && break; done';
  const { stdout } = await sandbox.exec(["sh", "-c", look, "sh", ...names], { timeoutMs: LOOK_TIMEOUT_MS, signal });
  const found = names.find((name) => name === stdout.trim());
  if (found) return tunnelOver(await sandbox.spawn(RELAYS[found], { signal }), port);
  throw new OpenEnvError(`The task's image needs one of ${names.join(", ")} to carry the agent's model calls.`);
}
