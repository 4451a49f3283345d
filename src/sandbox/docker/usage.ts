import { readFile } from "node:fs/promises";
import type { Container } from "dockerode";
import type { SandboxSpec, Usage } from "../provider.js";

export interface EngineStats {
  cpu_stats?: { cpu_usage?: { total_usage?: number } };
  memory_stats?: { stats?: Record<string, number | undefined> };
}

/** Under v1 the engine leaves it out. The kernel lists those pages as anonymous, but not as resident. */
function sharedMemoryV1(memory: Record<string, number | undefined>): number | undefined {
  const { total_active_anon: active = 0, total_inactive_anon: inactive = 0, total_rss: resident } = memory;
  return resident === undefined ? undefined : Math.max(active + inactive - resident, 0);
}

/** Reads the engine's figures, whose names differ between cgroup v1 and v2. Its disk is the memory-backed one. */
export function usageFromStats({ cpu_stats, memory_stats }: EngineStats): Usage {
  const nanoseconds = cpu_stats?.cpu_usage?.total_usage;
  const memory = memory_stats?.stats ?? {};
  return {
    // A stopped container reports zero.
    cpuSeconds: nanoseconds ? nanoseconds / 1e9 : undefined,
    memoryBytes: memory.anon ?? memory.total_rss,
    diskBytes: memory.shmem ?? sharedMemoryV1(memory),
  };
}

async function writtenBytes(container: Container): Promise<number | undefined> {
  return ((await container.inspect({ size: true } as object)) as { SizeRw?: number }).SizeRw;
}

/** Podman's figures do not tell memory from page cache. Where it runs on this machine, the kernel's can be read. */
export async function kernelMemory(container: Container, root = ""): Promise<Record<string, number>> {
  try {
    const { Pid } = (await container.inspect()).State;
    const group = /^0::(.*)$/m.exec(await readFile(`${root}/proc/${Pid}/cgroup`, "utf8"))?.[1];
    // The process id of an engine elsewhere means another process here.
    if (!group?.includes(container.id)) return {};
    const lines = (await readFile(`${root}/sys/fs/cgroup${group}/memory.stat`, "utf8")).matchAll(/^(\w+) (\d+)$/gm);
    return Object.fromEntries([...lines].map(([, name, bytes]) => [name, Number(bytes)]));
  } catch {
    return {};
  }
}

export async function readUsage(container: Container, profile: SandboxSpec["profile"]): Promise<Usage> {
  const [stats, written] = await Promise.all([
    container.stats({ stream: false, "one-shot": true }),
    profile === "task" ? writtenBytes(container) : undefined,
  ]);
  const { cpu_stats = {}, memory_stats } = stats as unknown as EngineStats;
  const memory = memory_stats?.stats ?? (await kernelMemory(container));
  const usage = usageFromStats({ cpu_stats, memory_stats: { stats: memory } });
  return written === undefined ? usage : { ...usage, diskBytes: written + (usage.diskBytes ?? 0) };
}
