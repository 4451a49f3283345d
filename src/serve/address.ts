import { type AddressInfo, createServer } from "node:net";
import type { Package } from "../package/package.js";
import { asPort, findPort } from "../package/port.js";
import { codeOf, messageOf, OpenEnvError } from "../support/errors.js";
import { formatPlace } from "../support/finding.js";

export interface Address {
  host: string;
  port: number;
  /** How this machine reaches it: loopback, when `host` stands for every address. */
  reachableHost: string;
  url: string;
  isLoopback: boolean;
}

/** The port that the package itself names. */
export function ownPort(source: Package): number {
  const written = source.signature === "openenv.yaml" ? source.document?.port : undefined;
  if (written !== undefined && written !== null && asPort(written) === undefined) {
    throw new OpenEnvError(
      `${formatPlace(source.placeOf("port"))}: port is ${JSON.stringify(written)}, not a number from 1 to 65535.`,
      { fix: "Write `port: 8000`, or choose a port with --port." },
    );
  }
  return findPort(source).port;
}

function refusal(error: unknown, host: string, port: number): OpenEnvError {
  const anotherPort = "Choose another with --port; --port 0 takes any free one.";
  if (codeOf(error) === "EADDRINUSE")
    return new OpenEnvError(`Port ${port} is in use on ${host}.`, { fix: anotherPort });
  if (codeOf(error) === "EACCES")
    return new OpenEnvError(`This user may not listen on port ${port}.`, { fix: anotherPort });
  return new OpenEnvError(`Cannot listen on ${host}: ${messageOf(error)}`, {
    fix: "Give --host one of this machine's own addresses, such as 127.0.0.1.",
  });
}

/** Checks that the address is free, so that another server's answer is never taken for ours. Port 0 finds a port. */
export async function freeAddress(host: string, wantedPort: number): Promise<Address> {
  const probe = createServer();
  await new Promise<void>((resolve, reject) => {
    probe.once("error", (error) => reject(refusal(error, host, wantedPort))).listen(wantedPort, host, resolve);
  });
  const { address, port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
  return {
    host: address,
    port,
    reachableHost: reachable,
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`,
    isLoopback: address.startsWith("127.") || address === "::1",
  };
}
