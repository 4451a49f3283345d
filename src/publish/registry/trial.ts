import { isTask } from "../../package/manifest/manifest.js";
import { readPlan, resetData } from "../../package/manifest/plan.js";
import { findPort } from "../../package/port.js";
import { Connection } from "../../play/wire/connection.js";
import { WireFault } from "../../play/wire/fault.js";
import { requestHttp } from "../../play/wire/http.js";
import { waitUntilHealthy } from "../../sandbox/health.js";
import type { BuildSettings, Provider, SandboxSpec } from "../../sandbox/provider.js";
import { withPlaceAndLog } from "../../support/fault-text.js";
import { StartFailed } from "../../support/faults.js";
import { type WorkOptions, withProgress } from "../../support/progress.js";
import { lastLines } from "../../support/text.js";
import type { Release } from "../release.js";

const TIMEOUT_MS = 120_000;

async function reset(url: string, { source, warn }: Release, { signal }: WorkOptions): Promise<void> {
  const { execution } = source.manifest;
  const plan = execution?.kind === "openenv_ws" ? readPlan(source.root, execution.probe_path).plan : undefined;
  const data = plan ? resetData(plan) : {};
  const limits = { timeoutMs: TIMEOUT_MS, signal };
  try {
    await using connection = await Connection.open(url, limits);
    await connection.reset(data);
  } catch (error) {
    if (!(error instanceof WireFault) || error.kind !== "status") throw error;
    if ((await requestHttp(url, "/reset", { ...limits, body: data })).status !== 200) throw error;
    warn("The server resets only over HTTP. Trainers play episodes over /ws, which it lacks.");
  }
}

async function run(provider: Provider, spec: SandboxSpec, release: Release, work: WorkOptions): Promise<void> {
  await using sandbox = await provider.create(spec, work);
  if (!sandbox.url) {
    const { exitCode, stderr } = await sandbox.exec(["sh", "-c", "exit 0"], { timeoutMs: TIMEOUT_MS, ...work });
    if (exitCode !== 0) throw new StartFailed("The task's image cannot run a shell.", { log: stderr });
    return;
  }
  await waitUntilHealthy(sandbox, { timeoutMs: TIMEOUT_MS, signal: work.signal });
  try {
    await reset(sandbox.url, release, work);
  } catch (error) {
    if (!(error instanceof WireFault)) throw error;
    throw new StartFailed(error.message, { fix: error.fix, log: lastLines(await sandbox.logs(), 20) });
  }
}

/** Starts an image as its users will, and resets its server once. A task's image has none, and runs a command. */
export async function tryImage(
  provider: Provider,
  image: string,
  release: Release,
  { buildArgs }: BuildSettings,
  work: WorkOptions,
): Promise<void> {
  const { manifest } = release.source;
  if (manifest.execution?.requires_credentials && !isTask(manifest)) {
    return release.warn("The image was not started, because its server requires credentials.");
  }
  const { cpu, memory_mb, disk_mb } = manifest.resources;
  const spec: SandboxSpec = {
    image,
    profile: "task",
    resources: { cpu, memoryMb: memory_mb, diskMb: disk_mb },
    network: { mode: "public" },
    ...(isTask(manifest) ? { command: ["sh", "-c", "sleep 600"] } : { port: findPort(release.source, buildArgs).port }),
  };
  try {
    await withProgress(work, "Trying the image", () => run(provider, spec, release, work));
  } catch (error) {
    throw withPlaceAndLog(error, "Nothing was pushed; for an image that this machine cannot run, add --skip-start.");
  }
}
