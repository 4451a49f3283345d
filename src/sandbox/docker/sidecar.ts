import { randomBytes } from "node:crypto";
import type { Duplex } from "node:stream";
import type { Container, ContainerCreateOptions } from "dockerode";
import type { WorkOptions } from "../../support/progress.js";
import { LABELS } from "../ownership.js";
import { SERVED_USER } from "../profiles.js";
import { attach, createContainer } from "./containers.js";
import type { Engine } from "./engine.js";
import { type Outputs, splitOutputs } from "./frames.js";
import { CONFINED, limitsOn } from "./launch-settings.js";

/** What the parts of one sandbox share. */
export interface Site {
  engine: Engine;
  labels: Record<string, string>;
  probeImage(options?: WorkOptions): Promise<string>;
}

export interface Sidecar extends Outputs {
  container: Container;
  stdin: Duplex;
}

export interface SidecarSettings extends ContainerCreateOptions {
  role: string;
  command: string[];
}

/** Makes a container of the probe image that belongs to a sandbox, and is removed with it. */
export async function createSidecar(
  { engine, labels, probeImage }: Site,
  { role, command, HostConfig, ...settings }: SidecarSettings,
): Promise<Container> {
  return createContainer(engine, `${labels[LABELS.sandbox]}-${role}-${randomBytes(2).toString("hex")}`, {
    Image: await probeImage(),
    Entrypoint: command,
    Cmd: [],
    Labels: labels,
    User: SERVED_USER,
    OpenStdin: true,
    // Its input closes when we go, even if we are killed.
    StdinOnce: true,
    StopTimeout: 0,
    ...settings,
    HostConfig: {
      ...CONFINED,
      Init: false,
      LogConfig: { Type: "none", Config: {} },
      ReadonlyRootfs: true,
      NetworkMode: "none",
      ...limitsOn(engine.info, { memoryMb: 256 }, 2048),
      ...HostConfig,
    },
  });
}

export async function startSidecar(site: Site, settings: SidecarSettings): Promise<Sidecar> {
  const container = await createSidecar(site, settings);
  const stdin = await attach(site.engine, container);
  const outputs = splitOutputs(stdin.on("error", () => {}));
  try {
    await container.start();
  } catch (error) {
    stdin.destroy();
    throw error;
  }
  return { container, stdin, ...outputs };
}
