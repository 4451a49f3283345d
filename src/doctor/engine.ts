import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DockerCommandMissing } from "../sandbox/docker/command.js";
import type { Engine } from "../sandbox/docker/engine.js";
import { CONTROLLERS_FIX } from "../sandbox/docker/engine-info.js";
import type { DockerProvider } from "../sandbox/docker/index.js";
import { waitUntilHealthy } from "../sandbox/health.js";
import { MIB } from "../sandbox/profiles.js";
import type { Sandbox, SandboxSpec } from "../sandbox/provider.js";
import { temporaryFolder } from "../sandbox/temporary-folder.js";
import { OpenEnvError } from "../support/errors.js";
import { withPlaceAndLog } from "../support/fault-text.js";
import { StartTimedOut } from "../support/faults.js";
import type { WorkOptions } from "../support/progress.js";
import { parseLimits } from "../validation/confinement/kernel-view.js";
import { attempt, notTried, passed, type Result, type Trial } from "./trial.js";

const PORT = 8000;
const RESOURCES = { cpu: 0.5, memoryMb: 128, diskMb: 16 };
const START_TIMEOUT_MS = 20_000;

/** On the probe image's base, so that nothing more is pulled. The server hands out the one file, /health. */
const RECIPE = `FROM python:3.12-slim
COPY health /www/
RUN chmod -R a+rX /www
CMD ["python", "-m", "http.server", "--directory", "/www", "${PORT}"]
`;

const READ_LIMITS = `cd /sys/fs/cgroup && grep -s '' memory.max cpu.max pids.max memory/memory.limit_in_bytes \
cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us pids/pids.max`;

export function describeEngine({ info }: Engine): string {
  const traits = [
    `linux/${info.architecture}`,
    info.product === "Docker" && `${info.imageStore} image store`,
    `cgroup v${info.cgroupVersion}`,
    info.isRootless && "rootless",
  ];
  return `${info.product} ${info.version} (${traits.filter(Boolean).join(", ")}).`;
}

async function tryCommand(engine: Engine, { signal }: WorkOptions): Promise<Result> {
  try {
    const { exitCode } = await engine.docker(["buildx", "version"], { signal });
    if (engine.info.product === "Podman") return passed("`docker` is installed.");
    if (exitCode === 0) return passed("`docker` and its buildx plugin are installed.");
    const message = "`docker` has no buildx plugin, so a Dockerfile that needs BuildKit will not build.";
    return { status: "warn", message, fix: "Install Docker's buildx plugin." };
  } catch (error) {
    if (!(error instanceof DockerCommandMissing)) throw error;
    const message = `${error.message} Without it there is no BuildKit, private base image or push to a registry.`;
    return { status: "warn", message, fix: error.fix };
  }
}

async function buildServer(provider: DockerProvider, network: string | undefined, { signal }: WorkOptions) {
  await using folder = await temporaryFolder("doctor");
  await writeFile(join(folder.path, "Dockerfile"), RECIPE);
  await writeFile(join(folder.path, "health"), "");
  const request = { root: folder.path, dockerfile: "Dockerfile", context: ".", network };
  return await provider.build(request, { signal }).catch((error) => Promise.reject(withPlaceAndLog(error)));
}

async function tryStart(sandbox: Sandbox, { signal }: WorkOptions): Promise<Result> {
  const { stdout } = await sandbox.exec(["sh", "-c", "cat; sleep 0.1; echo out"], { input: "in ", signal });
  if (stdout === "in out\n") return passed("A confined container started, and ran a command.");
  throw new OpenEnvError("A container started, but the output of a command in it was lost.", {
    fix: "If a proxy stands before the engine, point DOCKER_HOST at the engine itself.",
  });
}

async function tryPort(sandbox: Sandbox, { signal }: WorkOptions): Promise<Result> {
  await waitUntilHealthy(sandbox, { timeoutMs: START_TIMEOUT_MS, signal }).catch((error) => {
    if (!(error instanceof StartTimedOut)) throw withPlaceAndLog(error);
    throw new OpenEnvError("A container's server cannot be reached through its port on 127.0.0.1.", {
      fix: "Look for a firewall or VPN that blocks it. Reach an engine on another machine as DOCKER_HOST=ssh://HOST.",
    });
  });
  return passed("Its server answered on 127.0.0.1.");
}

async function tryLimits(sandbox: Sandbox, { signal }: WorkOptions): Promise<Result> {
  const { stdout } = await sandbox.exec(["sh", "-c", READ_LIMITS], { signal });
  const cgroup = Object.fromEntries([...stdout.matchAll(/^(.+?):(.*)$/gm)].map(([, file, text]) => [file, text]));
  const { memoryBytes, cpus, pids } = parseLimits({ cgroup, meminfo: "" });
  const lacking = [
    memoryBytes !== RESOURCES.memoryMb * MIB && "memory",
    cpus !== RESOURCES.cpu && "CPUs",
    !Number.isFinite(pids) && "processes",
  ].filter(Boolean);
  if (lacking.length === 0) return passed("The kernel limits its memory, CPUs and processes.");
  const message = `No limit on ${lacking.join(" or ")} is in force, so runtime.resource_bounds cannot pass.`;
  return { status: "warn", message, fix: CONTROLLERS_FIX };
}

/** Builds and runs a small server as a package's would be. Each trial needs those before it. */
async function trySandbox(provider: DockerProvider, network: string | undefined, work: WorkOptions): Promise<Trial[]> {
  let image: string | undefined;
  let sandbox: Sandbox | undefined;
  try {
    const build = await attempt("build", work, async () => {
      image = await buildServer(provider, network, work);
      return passed("A small image was built.");
    });
    if (!image) return [build, ...["start", "port", "limits"].map((name) => notTried(name, "build"))];
    const spec: SandboxSpec = {
      image,
      profile: "served",
      resources: RESOURCES,
      network: { mode: "public" },
      port: PORT,
    };
    const start = await attempt("start", work, async () => {
      sandbox = await provider.create(spec, { signal: work.signal });
      return tryStart(sandbox, work);
    });
    const started = sandbox;
    if (!started || start.status === "fail")
      return [build, start, notTried("port", "start"), notTried("limits", "start")];
    const port = await attempt("port", work, () => tryPort(started, work));
    return [build, start, port, await attempt("limits", work, () => tryLimits(started, work))];
  } finally {
    // Trouble with the engine is in the trials already.
    await sandbox?.stop().catch(() => {});
    if (image) await provider.removeImage(image).catch(() => {});
  }
}

export const ENGINE_TRIALS = ["docker command", "build", "start", "port", "limits", "probe image"];

export async function tryEngine(
  provider: DockerProvider,
  network: string | undefined,
  work: WorkOptions,
): Promise<Trial[]> {
  const command = await attempt("docker command", work, () => tryCommand(provider.engine, work));
  const sandbox = await trySandbox(provider, network, work);
  const probe = await attempt("probe image", work, async () => {
    await provider.probeImage({ signal: work.signal });
    return passed("It is ready to enforce network modes and to test confinement.");
  });
  return [command, ...sandbox, probe];
}
