// A variable such as JUDGE_URL=http://localhost:8080/v1 means this machine, but in a sandbox it would mean the sandbox.

import { once } from "node:events";
import { connect } from "node:net";
import type { SandboxSpec } from "../provider.js";

const THIS_MACHINE = String.raw`localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|host\.(?:docker|containers)\.internal`;
const LOCAL_URL = new RegExp(
  String.raw`^(\s*(?:http|ws)(s?)://(?:[^/@]*@)?)(${THIS_MACHINE})(?::(\d+))?(?=[/?#]|\s*$)`,
  "i",
);
const FIRST_UNPRIVILEGED_PORT = 1024;
/** Below the range from which Linux takes the ports of outgoing connections. */
const FIRST_SPARE_PORT = 28_100;
const CONNECT_TIMEOUT_MS = 2000;

export interface LocalService {
  /** Where it listens on this machine. */
  host: string;
  port: number;
  /** Where the sandbox finds it, on its own loopback. */
  sandboxPort: number;
}

async function isListening(host: string, port: number): Promise<boolean> {
  if (port > 65_535) return false;
  const socket = connect({ host, port, signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
  return once(socket, "connect")
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}

const hostOf = (name: string): string => (name.startsWith("[") ? "::1" : name.startsWith("127.") ? name : "localhost");

/**
 * The services of this machine that a spec's `localUrls` name, and the variables as the sandbox needs them.
 * An address at which nothing listens here is left alone: it may be one of the package's own.
 */
export async function findLocalServices(
  spec: Pick<SandboxSpec, "env" | "localUrls" | "network" | "port">,
): Promise<{ services: LocalService[]; env: Record<string, string> }> {
  const services: LocalService[] = [];
  const env = { ...spec.env };
  const isFree = (port: number): boolean =>
    port >= FIRST_UNPRIVILEGED_PORT && port !== spec.port && services.every(({ sandboxPort }) => sandboxPort !== port);

  for (const name of spec.network.mode === "no-network" ? [] : (spec.localUrls ?? [])) {
    const value = env[name] ?? "";
    const [start, scheme, secure, written = "", writtenPort] = LOCAL_URL.exec(value) ?? [];
    const [host, port] = [hostOf(written), Number(writtenPort ?? (secure ? 443 : 80))];
    if (!start || !(await isListening(host, port))) continue;
    const known = services.find((service) => service.host === host && service.port === port);
    let sandboxPort = known?.sandboxPort ?? port;
    for (let spare = FIRST_SPARE_PORT; !known && !isFree(sandboxPort); spare++) sandboxPort = spare;
    if (!known) services.push({ host, port, sandboxPort });
    // A certificate may be made out to that name.
    const inside = written.toLowerCase() === "localhost" ? written : "127.0.0.1";
    env[name] = `${scheme}${inside}:${sandboxPort}${value.slice(start.length)}`;
  }
  return { services, env };
}
