import { text } from "node:stream/consumers";
import type { Container } from "dockerode";
import { UnsupportedSpec } from "../../support/faults.js";
import { lastLines } from "../../support/text.js";
import { lifetimeSeconds } from "../ownership.js";
import type { SandboxSpec } from "../provider.js";
import { parseAllowedHosts } from "./allowed-hosts.js";
import { publishing } from "./launch-settings.js";
import { probeCommand } from "./probe-image.js";
import { type Relay, startRelay } from "./relay.js";
import { type Sidecar, type Site, startSidecar } from "./sidecar.js";

/** A sandbox's network, made ready before the sandbox itself so that its first instruction is already bound by it. */
export interface Network {
  /** The sidecar whose network the sandbox joins. Without one, the sandbox has its own, of kind `mode`. */
  holder: Container | undefined;
  /** As the engine's `NetworkMode`. */
  mode: string;
  /** How we reach the server when its port is not published. */
  relay: Relay | undefined;
}

const joining = ({ id }: Container): string => `container:${id}`;

async function startFirewall(site: Site, spec: SandboxSpec, port: number | undefined): Promise<Container> {
  const settings = { ...parseAllowedHosts(spec.network.allowedHosts ?? []), seconds: lifetimeSeconds(spec) };
  const { HostConfig: ports, ...exposed } = publishing(port);
  const { container, stdin, stdout, stderr }: Sidecar = await startSidecar(site, {
    role: "firewall",
    command: probeCommand("firewall", JSON.stringify(settings)),
    User: "0:0",
    ...exposed,
    // It rewrites /etc/resolv.conf, which a read-only root would not allow.
    HostConfig: { ...ports, NetworkMode: "bridge", CapAdd: ["NET_ADMIN", "NET_BIND_SERVICE"], ReadonlyRootfs: false },
  });
  for await (const _ready of stdout) {
    stdin.destroy();
    return container;
  }
  const complaint = lastLines(await text(stderr), 3).replace(/\s+/g, " ");
  throw new UnsupportedSpec(`This engine cannot enforce an allowlist: ${complaint}`, {
    fix: "Use an engine whose kernel has nftables.",
  });
}

export async function prepareNetwork(site: Site, spec: SandboxSpec): Promise<Network> {
  const { network, port } = spec;
  const relayed = port !== undefined && (network.mode === "no-network" || !site.engine.isLocal);
  let holder = network.mode === "allowlist" ? await startFirewall(site, spec, relayed ? undefined : port) : undefined;
  const mode = holder ? joining(holder) : network.mode === "public" ? "bridge" : "none";
  if (!relayed) return { holder, mode, relay: undefined };
  const command = probeCommand("relay", String(port));
  const sidecar = await startSidecar(site, { role: "relay", command, HostConfig: { NetworkMode: mode } });
  sidecar.stderr.resume();
  holder ??= sidecar.container;
  return { holder, mode: joining(holder), relay: await startRelay(sidecar.stdin, sidecar.stdout) };
}
