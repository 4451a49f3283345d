import { text } from "node:stream/consumers";
import type { Container } from "dockerode";
import { ProviderUnavailable, UnsupportedSpec } from "../../support/faults.js";
import { lastLines } from "../../support/text.js";
import { Tail } from "../output.js";
import { lifetimeSeconds } from "../ownership.js";
import type { SandboxSpec } from "../provider.js";
import { parseAllowedHosts } from "./allowed-hosts.js";
import { DOCTOR_FIX } from "./engine-errors.js";
import { publishing } from "./launch-settings.js";
import type { LocalService } from "./local-services.js";
import { probeCommand } from "./probe-image.js";
import { type Relay, startRelay } from "./relay.js";
import { type Sidecar, type Site, startSidecar } from "./sidecar.js";

/** A sandbox's network, made ready before the sandbox itself so that its first instruction is already bound by it. */
export interface Network {
  /** The sidecar whose network the sandbox joins. Without one, the sandbox has its own, of kind `mode`. */
  holder: Container | undefined;
  /** As the engine's `NetworkMode`. */
  mode: string;
  /** How we reach the server when its port is not published, and how it reaches services of this machine. */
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

export async function prepareNetwork(site: Site, spec: SandboxSpec, services: LocalService[]): Promise<Network> {
  const { network, port } = spec;
  const cannotPublish = port !== undefined && (network.mode === "no-network" || !site.engine.isLocal);
  const relayed = cannotPublish || services.length > 0;
  let holder = network.mode === "allowlist" ? await startFirewall(site, spec, relayed ? undefined : port) : undefined;
  const mode = holder ? joining(holder) : network.mode === "public" ? "bridge" : "none";
  if (!relayed) return { holder, mode, relay: undefined };
  const command = probeCommand("relay", ...[port ?? 0, ...services.map(({ sandboxPort }) => sandboxPort)].map(String));
  const sidecar = await startSidecar(site, { role: "relay", command, HostConfig: { NetworkMode: mode } });
  const complaint = new Tail(4096);
  sidecar.stderr.on("data", complaint.add);
  const relay = await startRelay(sidecar.stdin, sidecar.stdout, services);
  if (!relay)
    throw new ProviderUnavailable(`The sandbox's relay did not start. ${lastLines(String(complaint), 1)}`.trim(), {
      fix: DOCTOR_FIX,
    });
  holder ??= sidecar.container;
  return { holder, mode: joining(holder), relay };
}
