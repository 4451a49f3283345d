import type Dockerode from "dockerode";
import { architectureOf } from "./platform.js";

export type Limit = "memory" | "CPUs" | "processes";

/** What an engine is, and what it can do. */
export interface EngineInfo {
  product: "Docker" | "Podman";
  version: string;
  /** The name of its machine. */
  hostname: string;
  system: string;
  kernel: string;
  isLinux: boolean;
  /** As in a platform: `amd64`, `arm64`. */
  architecture: string;
  cpus: number;
  imageStore: "classic" | "containerd" | "podman";
  cgroupVersion: 1 | 2;
  isRootless: boolean;
  /** `off`: it has a filter, but applies it only when asked to. */
  seccomp: "on" | "off" | "absent";
  limitsSwap: boolean;
  /** The limits for which it has no cgroup controller. */
  unenforced: Limit[];
}

interface InfoReply {
  Name: string;
  ServerVersion: string;
  /** Only Podman has it. */
  BuildahVersion?: string;
  Architecture: string;
  OSType: string;
  OperatingSystem: string;
  KernelVersion: string;
  NCPU: number;
  CgroupVersion?: string;
  DriverStatus?: string[][] | null;
  MemoryLimit?: boolean;
  SwapLimit?: boolean;
  CpuCfsQuota?: boolean;
  PidsLimit?: boolean;
  SecurityOptions?: string[] | null;
}

export const CONTROLLERS_FIX =
  "Turn on the cpu, memory and pids cgroup controllers. A rootless engine needs cgroup v2, with those delegated to your user.";

function ask<T>(api: Dockerode, path: string, abortSignal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = { path, method: "GET", abortSignal, statusCodes: { 200: true } };
    api.modem.dial(request, (error, reply) => (error ? reject(error) : resolve(reply as T)));
  });
}

/** Podman's answers to Docker's questions look for files of cgroup v1, so it is asked in its own terms. */
async function podmanLimits(api: Dockerode, signal: AbortSignal): Promise<Record<Limit, boolean>> {
  const { host } = await ask<{ host: { cgroupControllers: string[] | null } }>(api, "/v4.0.0/libpod/info", signal);
  const has = (controller: string): boolean => host.cgroupControllers?.includes(controller) ?? false;
  return { memory: has("memory"), CPUs: has("cpu"), processes: has("pids") };
}

export async function readEngineInfo(api: Dockerode, signal: AbortSignal): Promise<EngineInfo> {
  const info = await ask<InfoReply>(api, "/info", signal);
  const isPodman = info.BuildahVersion !== undefined;
  const limits = isPodman
    ? await podmanLimits(api, signal)
    : { memory: info.MemoryLimit, CPUs: info.CpuCfsQuota, processes: info.PidsLimit };
  const options = info.SecurityOptions ?? [];
  const seccomp = options.find((option) => option.startsWith("name=seccomp"));
  const hasSnapshotter = info.DriverStatus?.flat().some((word) => word.startsWith("io.containerd.snapshotter"));
  return {
    product: isPodman ? "Podman" : "Docker",
    version: info.ServerVersion,
    hostname: info.Name,
    system: info.OperatingSystem,
    kernel: info.KernelVersion,
    isLinux: info.OSType === "linux",
    architecture: architectureOf(info.Architecture) ?? "amd64",
    cpus: info.NCPU,
    imageStore: isPodman ? "podman" : hasSnapshotter ? "containerd" : "classic",
    cgroupVersion: info.CgroupVersion === "2" ? 2 : 1,
    isRootless: options.includes("name=rootless"),
    seccomp: seccomp === undefined ? "absent" : seccomp.endsWith("profile=unconfined") ? "off" : "on",
    limitsSwap: info.SwapLimit !== false,
    unenforced: (Object.keys(limits) as Limit[]).filter((limit) => limits[limit] === false),
  };
}
