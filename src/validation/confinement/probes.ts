import { setTimeout as sleep } from "node:timers/promises";
import { isTask } from "../../package/manifest/manifest.js";
import { DOCTOR_FIX } from "../../sandbox/docker/engine-errors.js";
import type { DockerProvider } from "../../sandbox/docker/index.js";
import { PROBE_TIMEOUT_MS, probeCommand } from "../../sandbox/docker/probe-image.js";
import type { DockerSandbox } from "../../sandbox/docker/sandbox.js";
import { MIB } from "../../sandbox/profiles.js";
import type { ExecResult, SandboxSpec } from "../../sandbox/provider.js";
import { hasEngine } from "../../sandbox/providers.js";
import { lastLines } from "../../support/text.js";
import { type CheckContext, CheckEnded, perRun, skipFor } from "../check.js";

export const SINK_PORT = "7007";
const TWIN = { cpu: 1, memoryMb: 48, diskMb: 8, pids: 32 };
const PROBE_LIFETIME_MS = 30 * 60_000;

export const TRAFFIC = ["tcp", "udp", "icmp"] as const;

/** Null where that kind of traffic could not be tried. */
export type Reach = Record<(typeof TRAFFIC)[number], boolean | null>;

/** Which attempts to use twice the limit were stopped. */
export type Overruns = Record<"memory" | "pids" | "disk" | "time", boolean>;

export async function dockerProvider(context: CheckContext): Promise<DockerProvider> {
  const provider = await context.provider();
  if (hasEngine(provider)) return provider;
  const lack = provider.features.has("image") ? "cannot be probed from here" : "confines nothing";
  throw new CheckEnded(
    skipFor({
      code: "run.unsupported",
      message: `The ${provider.name} provider ${lack}.`,
      fix: "Run with --sandbox docker.",
    }),
  );
}

/** The JSON lines of a probe that prints so many. One that broke or fell silent proves nothing, so the check skips. */
export function probeOutput({ exitCode, stdout, stderr }: ExecResult, count = 1): unknown[] {
  // What follows the last line end is empty, or cut short.
  const lines = stdout.split("\n").slice(0, -1);
  if (exitCode === 0 && lines.length === count) return lines.map((line) => JSON.parse(line));
  const ending = exitCode === 0 ? "its output was lost" : `it exited with code ${exitCode}`;
  const cause = exitCode === null ? "it ran out of time" : lastLines(stderr, 1) || ending;
  throw new CheckEnded(
    skipFor({
      code: "run.unsupported",
      message: `The probe gave no answer on this engine: ${cause}`,
      fix: `Run it again. ${DOCTOR_FIX}`,
    }),
  );
}

async function startProbe(context: CheckContext, spec: Partial<SandboxSpec>, pids?: number): Promise<DockerSandbox> {
  const provider = await dockerProvider(context);
  const image = await provider.probeImage(context);
  const sandbox = await provider.create(
    { image, profile: "served", resources: TWIN, network: { mode: "public" }, lifetimeMs: PROBE_LIFETIME_MS, ...spec },
    {
      signal: context.signal,
      adjust({ HostConfig }) {
        if (HostConfig?.PidsLimit && pids) HostConfig.PidsLimit = pids;
      },
    },
  );
  context.defer(() => sandbox.stop());
  return sandbox;
}

/** A listener for probes to aim at. */
export interface Sink {
  /** Inside the engine. */
  address: string;
  stop(): Promise<void>;
}

export async function startSink(context: CheckContext): Promise<Sink> {
  const sink = await startProbe(context, { command: probeCommand("sink", SINK_PORT) });
  const [network] = Object.values((await sink.container.inspect()).NetworkSettings.Networks);
  const deadline = Date.now() + PROBE_TIMEOUT_MS;
  while (network?.IPAddress && Date.now() < deadline) {
    if ((await sink.logs()).includes("ready")) return { address: network.IPAddress, stop: () => sink.stop() };
    if (await sink.exitStatus()) break;
    await sleep(40, undefined, { signal: context.signal });
  }
  throw new CheckEnded(
    skipFor({
      code: "run.unsupported",
      message: "The test listener did not start.",
      fix: "Make sure the engine has a bridge network.",
    }),
  );
}

/**
 * The probe image, launched by the same code and profile as the package but with small limits and an open network.
 * Overrunning its limits is quick and harms no server; what it reaches shows what can be reached at all.
 */
const twin = perRun((context) => ({
  sandbox: startProbe(
    context,
    { profile: isTask(context.manifest) ? "task" : "served", command: ["sleep", "infinity"] },
    TWIN.pids,
  ),
  turn: Promise.resolve() as Promise<unknown>,
}));

/** One at a time: an overrun would starve whatever ran beside it. */
function inTwin<T>(context: CheckContext, work: (sandbox: DockerSandbox) => Promise<T>): Promise<T> {
  const state = twin(context);
  const result = Promise.all([state.sandbox, state.turn]).then(([sandbox]) => work(sandbox));
  state.turn = result.catch(() => {});
  return result;
}

/** What a container with an open network gets back from a sink. */
export const controlReach = (context: CheckContext, sink: string): Promise<Reach | undefined> =>
  inTwin(context, async (sandbox) => {
    const options = { timeoutMs: PROBE_TIMEOUT_MS, signal: context.signal };
    const [reached] = probeOutput(await sandbox.exec(probeCommand("reach", SINK_PORT, sink), options));
    return (reached as Record<string, Reach>)[sink];
  });

export const tryOverruns = (context: CheckContext): Promise<Overruns> =>
  inTwin(context, async (sandbox) => {
    const { signal } = context;
    const slow = await sandbox.exec(["/bin/sleep", "600"], { timeoutMs: 1, signal });
    const limits = [TWIN.memoryMb * MIB, TWIN.pids, TWIN.diskMb * MIB].map(String);
    const command = probeCommand("overrun", ...limits, "/bin/sleep");
    const [stopped] = probeOutput(await sandbox.exec(command, { timeoutMs: PROBE_TIMEOUT_MS, signal })) as [Overruns];
    return { ...stopped, time: stopped.time && slow.exitCode === null };
  });
