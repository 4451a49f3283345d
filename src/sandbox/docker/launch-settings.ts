import { posix } from "node:path";
import type { ContainerCreateOptions, HealthConfig, HostConfig, MountSettings } from "dockerode";
import { UnsupportedSpec } from "../../support/faults.js";
import { lifetimeSeconds } from "../ownership.js";
import { MIB, SERVED_ENV, SERVED_USER, sharedMemoryMb, TASK_CAPABILITIES } from "../profiles.js";
import type { Resources, SandboxFile, SandboxSpec } from "../provider.js";
import type { EngineInfo } from "./engine-info.js";

const PID_LIMITS = { served: 256, task: 4096 } as const;
const MIN_MEMORY_MB = 6;

/** Shared by sandboxes and their sidecars. */
export const CONFINED = {
  Init: true,
  CapDrop: ["ALL"],
  SecurityOpt: ["no-new-privileges"],
  IpcMode: "private",
  LogConfig: { Type: "json-file", Config: { "max-size": "1m", "max-file": "2" } },
} satisfies HostConfig;

export const environmentList = (env: Record<string, string> = {}): string[] =>
  Object.entries(env).map(([name, value]) => `${name}=${value}`);

/** The folders that hold these files, none inside another. */
export function fileFolders(files: SandboxFile[] = []): string[] {
  const folders = [...new Set(files.map(({ path }) => posix.dirname(posix.normalize(path))))];
  return folders.filter((folder) => !folders.some((other) => folder.startsWith(`${other}/`)));
}

export function refuseUnsupported({ resources, profile, files = [] }: SandboxSpec): void {
  if (resources.gpus) throw new UnsupportedSpec("The Docker provider gives sandboxes no GPU.");
  if (!(resources.memoryMb >= MIN_MEMORY_MB && resources.cpu >= 0.01 && resources.diskMb > 0)) {
    throw new UnsupportedSpec(`Docker cannot enforce under ${MIN_MEMORY_MB} MiB of memory, 0.01 CPUs or no disk.`, {
      fix: "Raise the declared resources.",
    });
  }
  const relative = files.find(({ path }) => !posix.isAbsolute(path));
  if (relative) throw new UnsupportedSpec(`The path ${relative.path} in a sandbox must be absolute.`);
  const shared = fileFolders(files).find((folder) => ["/", "/tmp", "/dev/shm"].includes(folder));
  if (profile === "served" && shared) {
    throw new UnsupportedSpec(`Files cannot be placed directly in ${shared} of a read-only sandbox.`, {
      fix: "Give them a folder of their own, such as /openenv.",
    });
  }
}

/** The declared disk, shared between the only two places that a served sandbox can write to. */
function scratchSpace({ diskMb }: Resources, { product }: EngineInfo): HostConfig {
  const pages = (bytes: number): number => Math.max(Math.floor(bytes / 4096), 1) * 4096;
  const shared = pages(sharedMemoryMb(diskMb) * MIB);
  const size = pages(diskMb * MIB - shared);
  // Podman makes these writable under a read-only root, unless something is mounted there.
  const closed = product === "Podman" && { "/run": "ro", "/var/tmp": "ro" };
  return { ShmSize: shared, Tmpfs: { "/tmp": `rw,nosuid,nodev,noexec,mode=1777,size=${size}`, ...closed } };
}

/** Has the engine pick a free port, on loopback only. */
export const publishing = (port: number | undefined): ContainerCreateOptions =>
  port === undefined
    ? {}
    : {
        ExposedPorts: { [`${port}/tcp`]: {} },
        HostConfig: { PortBindings: { [`${port}/tcp`]: [{ HostIp: "127.0.0.1", HostPort: "" }] } },
      };

/** Settings that only some engines need, or accept. */
function makingUpFor({ cgroupVersion, limitsSwap, seccomp }: EngineInfo): HostConfig {
  return {
    ...(seccomp === "off" && { SecurityOpt: [...CONFINED.SecurityOpt, "seccomp=builtin"] }),
    ...(cgroupVersion === 2 ? { CgroupnsMode: "private" } : !limitsSwap && { MemorySwappiness: 0 }),
  };
}

/** Leaves out those that the engine has no controller for, with which it would start nothing. */
export function limitsOn(
  { unenforced, cpus }: EngineInfo,
  { memoryMb, cpu }: Partial<Resources> & { memoryMb: number },
  pids: number,
): HostConfig {
  const memory = Math.floor(memoryMb * MIB);
  return {
    ...(!unenforced.includes("memory") && { Memory: memory, MemorySwap: memory }),
    // The engine refuses a limit above what it has.
    ...(!unenforced.includes("CPUs") && cpu && { NanoCpus: Math.round(Math.min(cpu, cpus) * 1e9) }),
    ...(!unenforced.includes("processes") && { PidsLimit: pids }),
  };
}

/**
 * The engine's only timer is the health check, so ours falls due when the lifetime is over and ends every process.
 * It looks at the container's age first, since some engines run a first check early.
 */
function endAfter(seconds: number): HealthConfig {
  const age = "read -r up _ </proc/uptime; read -r stat </proc/1/stat; set -- $stat; age=$((${up%.*} - ${22} / 100))";
  const interval = { Interval: seconds * 1e9, StartInterval: seconds * 1e9 };
  return { Test: ["CMD", "/bin/sh", "-c", `${age}; [ $age -lt ${seconds - 1} ] || kill -9 -1`], ...interval };
}

export interface Placement {
  labels: Record<string, string>;
  /** As the engine's `NetworkMode`. */
  network: string;
  publishedPort: number | undefined;
  engine: EngineInfo;
  /** Of an image for another processor than the engine's. */
  platform?: string | undefined;
}

export function launchSettings(spec: SandboxSpec, placement: Placement): ContainerCreateOptions {
  const { labels, network, publishedPort, engine, platform } = placement;
  const served = spec.profile === "served";
  const { HostConfig: ports, ...exposed } = publishing(publishedPort);
  // Nothing can be copied onto a read-only root, so files arrive in volumes that only root may write to.
  const volumes = fileFolders(spec.files).map(
    (Target) => ({ Type: "volume", Source: "", Target, VolumeOptions: { Labels: labels } }) as MountSettings,
  );
  return {
    Image: spec.image,
    platform,
    Labels: labels,
    ...exposed,
    Entrypoint: spec.command,
    Cmd: spec.args,
    ...(served && { User: SERVED_USER }),
    Env: environmentList({ ...(served && SERVED_ENV), ...spec.env }),
    StopTimeout: 0,
    Healthcheck: endAfter(lifetimeSeconds(spec)),
    HostConfig: {
      ...CONFINED,
      ...ports,
      ...makingUpFor(engine),
      NetworkMode: network,
      ...limitsOn(engine, spec.resources, PID_LIMITS[spec.profile]),
      ...(served
        ? { ReadonlyRootfs: true, Mounts: volumes, ...scratchSpace(spec.resources, engine) }
        : { CapAdd: TASK_CAPABILITIES }),
    },
  };
}
