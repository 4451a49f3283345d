import type { ContainerInspectInfo } from "dockerode";
import { MAIN_SERVICE } from "../../package/harbor/compose/compose.js";
import { isTask } from "../../package/manifest/manifest.js";
import { PROBE_TIMEOUT_MS, probeCommand } from "../../sandbox/docker/probe-image.js";
import type { DockerSandbox } from "../../sandbox/docker/sandbox.js";
import type { Sandbox, SandboxSpec, ServiceSpec } from "../../sandbox/provider.js";
import type { Finding } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { type CheckContext, type Outcome, perRun } from "../check.js";
import { launch, requireStartable, stopSoon, withQuietServer } from "../evidence/server.js";
import { launchTask } from "../trials/launch.js";
import type { KernelView } from "./kernel-view.js";
import { dockerProvider, probeOutput, type Reach, SINK_PORT, type Sink, startSink, TRAFFIC } from "./probes.js";

const LAUNCH_FIX =
  "The launch is at fault, not the package's code: look at the engine's configuration and at the provider in use.";

/** A failure of confinement for each message that is there. The package does not choose how it is launched. */
export const launchFaults = (code: string, messages: (string | false)[]): Finding[] =>
  messages.flatMap((message) => (message ? { code, level: "fault", message, fix: LAUNCH_FIX } : []));

/** A skip for something that the engine cannot do or show. */
export const unproven = (
  code: string,
  message: string,
  fix: string | undefined,
  measured: JsonObject = {},
): Outcome => ({
  status: "skip",
  findings: [{ code, level: "note", message, fix }],
  measured,
});

/** The package's running sandbox, as the engine and the kernel describe it. */
export interface Inspection {
  spec: SandboxSpec;
  settings: ContainerInspectInfo;
  view: KernelView;
  /** A sink that the manifest does not name. */
  unlisted: { address: string; reach: Reach };
  /** Under an allowlist, a sink that was added to it for this launch. */
  listed: { address: string; reach: Reach } | undefined;
}

/** What a task's Compose file says of the sandbox itself. */
export const mainService = ({ compose }: SandboxSpec): ServiceSpec | undefined =>
  compose?.services.find(({ name }) => name === MAIN_SERVICE);

async function withSubject<T>(
  context: CheckContext,
  listedSink: string | undefined,
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const allowedHosts = [...context.manifest.network.allowed_hosts, listedSink ?? ""];
  const changes: Partial<SandboxSpec> = listedSink ? { network: { mode: "allowlist", allowedHosts } } : {};
  if (isTask(context.manifest)) return work(await launchTask(context, changes));
  const onOwnServer = async (): Promise<T> => work((await launch(context, changes)).sandbox);
  if (listedSink) return onOwnServer();
  return withQuietServer(context, async (starting) => {
    const { sandbox } = await starting;
    return (await sandbox.exitStatus()) ? onOwnServer() : work(sandbox);
  });
}

/** It needs nothing of the package, so it can start while that is built. */
export const unlistedSink = perRun(async (context) => {
  requireStartable(context);
  return startSink(context);
});

async function inspect(context: CheckContext): Promise<Inspection> {
  await (await dockerProvider(context)).probeImage(context);
  const sinking = unlistedSink(context);
  sinking.catch(() => {});
  const listed = context.manifest.network.mode === "allowlist" ? await startSink(context) : undefined;
  return withSubject(context, listed?.address, async (subject) => {
    const [sandbox, unlisted] = [subject as DockerSandbox, await sinking];
    const command = probeCommand(["reach", "look"], SINK_PORT, unlisted.address, ...(listed ? [listed.address] : []));
    const probe = { role: "probe", command, capabilities: ["NET_RAW", "SYS_CHROOT", "SETUID", "SETGID"] };
    const [settings, result] = await Promise.all([
      sandbox.container.inspect(),
      sandbox.runBeside(probe, { timeoutMs: PROBE_TIMEOUT_MS, maxOutputBytes: 4 << 20, signal: context.signal }),
    ]);
    const [reached, view] = probeOutput(result, 2) as [Record<string, Reach>, KernelView];
    const withReach = ({ address }: Sink): Inspection["unlisted"] => ({ address, reach: reached[address] as Reach });
    // Only traffic that did not get through needs a control, and so the sink again.
    if (TRAFFIC.every((kind) => reached[unlisted.address]?.[kind])) stopSoon(sinking);
    return { spec: sandbox.spec, settings, view, unlisted: withReach(unlisted), listed: listed && withReach(listed) };
  });
}

/** One sidecar gathers the evidence of all three checks of confinement, assuming nothing of the image. */
export const inspection = perRun(inspect);
