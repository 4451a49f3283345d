import { hostname, networkInterfaces } from "node:os";
import type { Container, ContainerCreateOptions, ContainerInspectInfo, ImageInspectInfo } from "dockerode";
import { delay } from "../../support/async.js";
import { RetryableError, StartFailed, UnsupportedSpec } from "../../support/faults.js";
import type { WorkOptions } from "../../support/progress.js";
import { LABELS, lifetimeSeconds } from "../ownership.js";
import { MIB } from "../profiles.js";
import type { SandboxFile, SandboxSpec } from "../provider.js";
import { getFile, hasPath, putFiles } from "./archive.js";
import { createContainer, removeContainer, removeSandbox } from "./containers.js";
import { emulatedPlatform } from "./emulation.js";
import type { Engine } from "./engine.js";
import { reasonOf } from "./engine.js";
import { DOCTOR_FIX, wordEngineError } from "./engine-errors.js";
import { fileFolders, launchSettings, refuseUnsupported } from "./launch-settings.js";
import { findLocalServices } from "./local-services.js";
import { type Network, prepareNetwork } from "./network.js";
import { ensureImage } from "./pull.js";
import type { SandboxParts } from "./sandbox.js";
import { DockerSandbox } from "./sandbox.js";
import { createSidecar, type Site } from "./sidecar.js";

const PORT_TIMEOUT_MS = 60_000;
const PORT_POLL_MS = 50;
const LENT_SLEEP = "/.openenv/sleep";
const IMAGE_FAULT =
  /unable to find (user|group)|no command specified|chdir to cwd|not a directory|(?<!docker-init": )executable file (`.*` )?not found/i;

export interface LaunchOptions extends WorkOptions {
  /** Changes the container's settings just before it is made. For probes, and for proving that checks notice. */
  adjust?: ((settings: ContainerCreateOptions) => void) | undefined;
}

function refuseVolumes({ Config }: ImageInspectInfo): void {
  const volumes = Object.keys(Config?.Volumes ?? {});
  if (volumes.length === 0) return;
  throw new StartFailed(`The image declares a VOLUME (${volumes.join(", ")}), which no disk limit would cover.`, {
    fix: "Remove the VOLUME instruction, and write to /tmp.",
  });
}

/** A statically linked `sleep`, for an image that has none. */
async function lendSleep(site: Site): Promise<SandboxFile> {
  const donor = await createSidecar(site, { role: "donor", command: ["true"] });
  const content = await getFile(donor, "/bin/busybox", 16 * MIB);
  await removeContainer(donor);
  if (!content) throw new UnsupportedSpec("The image has no `sleep` to keep it idle, and neither has the probe image.");
  return { path: LENT_SLEEP, content, mode: 0o755 };
}

async function createMain(
  site: Site,
  spec: SandboxSpec,
  network: Network,
  platform: string | undefined,
  options: LaunchOptions,
): Promise<Container> {
  const { engine, labels } = site;
  const create = async (variant: SandboxSpec): Promise<Container> => {
    const publishedPort = network.holder ? undefined : spec.port;
    const settings = launchSettings(variant, {
      labels,
      network: network.mode,
      publishedPort,
      engine: engine.info,
      platform,
    });
    options.adjust?.(settings);
    const container = await createContainer(engine, labels[LABELS.sandbox] ?? "", settings);
    const { files = [], profile } = variant;
    for (const folder of profile === "served" ? fileFolders(files) : files.length > 0 ? ["/"] : []) {
      const inside = files.filter(({ path }) => folder === "/" || path.startsWith(`${folder}/`));
      await putFiles(container, inside, folder);
    }
    return container;
  };
  if (!spec.idle) return create(spec);
  const args = [String(lifetimeSeconds(spec))];
  const container = await create({ ...spec, command: ["/bin/sleep"], args });
  if (await hasPath(container, "/bin/sleep")) return container;
  await removeContainer(container);
  await site.probeImage(options);
  return create({ ...spec, command: [LENT_SLEEP], args, files: [...(spec.files ?? []), await lendSleep(site)] });
}

/** Docker Desktop publishes a port some time after the container has started. */
async function publishedPort(
  container: Container,
  port: number,
  signal: AbortSignal | undefined,
): Promise<{ published: string; inspected: ContainerInspectInfo }> {
  const deadline = Date.now() + PORT_TIMEOUT_MS;
  do {
    const inspected = await container.inspect();
    const { NetworkSettings, State } = inspected;
    const published = NetworkSettings.Ports?.[`${port}/tcp`]?.[0]?.HostPort;
    // A container that has already exited has no port. Nothing listens on 0, so the health wait reports the exit.
    if (Number(published) > 0 || !State.Running) return { published: published || "0", inspected };
    await delay(PORT_POLL_MS, signal);
  } while (Date.now() < deadline);
  throw new RetryableError(`The engine did not publish the sandbox's port within ${PORT_TIMEOUT_MS / 1000} s.`, {
    fix: DOCTOR_FIX,
  });
}

/** A container's own address, if its bridge is one of this machine's and not of a virtual machine or a user's namespace. */
function hostOnBridge({ isLocal, info }: Engine, { NetworkSettings }: ContainerInspectInfo): string | undefined {
  const [{ IPAddress = "", Gateway = "" } = {}] = Object.values(NetworkSettings.Networks ?? {});
  const isHere = isLocal && process.platform === "linux" && !info.isRootless && info.hostname === hostname();
  const hasBridge =
    isHere && Object.values(networkInterfaces()).some((all) => all?.some(({ address }) => address === Gateway));
  return hasBridge && IPAddress ? IPAddress : undefined;
}

async function addressOf(
  engine: Engine,
  container: Container,
  port: number,
  { relay, holder }: Network,
  signal?: AbortSignal,
): Promise<Pick<SandboxParts, "url" | "direct">> {
  if (relay?.port !== undefined) return { url: `http://127.0.0.1:${relay.port}` };
  const { published, inspected } = await publishedPort(holder ?? container, port, signal);
  const host = hostOnBridge(engine, inspected);
  return { url: `http://127.0.0.1:${published}`, direct: host ? { host, port } : undefined };
}

/** Starts a sandbox. A cancellation is heeded between requests to the engine, so that all it made can be found. */
export async function launch(site: Site, spec: SandboxSpec, options: LaunchOptions): Promise<DockerSandbox> {
  const { signal } = options;
  const id = site.labels[LABELS.sandbox] ?? "";
  refuseUnsupported(spec);
  signal?.throwIfAborted();
  let network: Network | undefined;
  try {
    if (spec.compose && !spec.idle)
      return await (await import("./services.js")).startServices(site, spec, spec.compose, options);
    const image = await ensureImage(site.engine, spec.image, options);
    if (spec.profile === "served") refuseVolumes(image);
    const platform = await emulatedPlatform(site, image);
    signal?.throwIfAborted();
    const { services, env } = await findLocalServices(spec);
    network = await prepareNetwork({ ...site, probeImage: () => site.probeImage(options) }, spec, services);
    signal?.throwIfAborted();
    const container = await createMain(site, { ...spec, env }, network, platform, options);
    signal?.throwIfAborted();
    await container.start();
    const address =
      spec.port === undefined
        ? { url: undefined }
        : await addressOf(site.engine, container, spec.port, network, signal);
    signal?.throwIfAborted();
    return new DockerSandbox({ id, ...address, spec, site, container, network });
  } catch (error) {
    network?.relay?.close();
    // If the engine has gone, the first error says so, and `sandbox prune` finds what is left.
    await removeSandbox(site.engine, id).catch(() => {});
    signal?.throwIfAborted();
    if (!IMAGE_FAULT.test(reasonOf(error))) throw wordEngineError(site.engine, error);
    throw new StartFailed(`The image cannot be started: ${reasonOf(error)}`, {
      fix: "Check CMD, USER and WORKDIR in the Dockerfile.",
    });
  }
}
