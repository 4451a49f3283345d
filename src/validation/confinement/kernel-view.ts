/** The lines of /proc/PID/status that say what a process may do. */
export type ProcessStatus = Record<"Pid" | "Name" | "Uid" | "CapPrm" | "CapBnd" | "NoNewPrivs" | "Seccomp", string>;

/** What the kernel says of a sandbox, as probe/look.py prints it. */
export interface KernelView {
  processes: ProcessStatus[];
  /** /proc/1/mountinfo */
  mounts: string;
  /** The limit files under /sys/fs/cgroup that exist, by path. */
  cgroup: Record<string, string | undefined>;
  meminfo: string;
  /** /proc/1/net/dev */
  interfaces: string;
  /** /proc/1/net/route */
  routes: string;
  /** /proc/1/net/if_inet6 */
  addresses6: string;
  /** Folders in which the sandbox's user made a file, with the size of the file system that holds each. */
  writable: { path: string; device: number; bytes: number }[];
}

export interface Mount {
  point: string;
  isReadOnly: boolean;
}

/** `Infinity` is no limit; undefined is a limit that cannot be read. */
export interface Limits {
  version: 1 | 2;
  memoryBytes: number | undefined;
  swapBytes: number | undefined;
  cpus: number | undefined;
  pids: number | undefined;
}

const rows = (text: string): string[][] =>
  text.split("\n").flatMap((line) => (line.trim() ? [line.trim().split(/\s+/)] : []));

export const parseMounts = (mountinfo: string): Mount[] =>
  rows(mountinfo).map(([, , , , point = "", options = ""]) => ({
    point: point.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))),
    isReadOnly: options.split(",").includes("ro"),
  }));

/** Version 1 writes no limit as -1, or as the largest whole number of pages. */
function amount(text: string | undefined): number | undefined {
  const word = text?.trim() ?? "";
  if (word === "max" || word === "-1") return Number.POSITIVE_INFINITY;
  if (!/^\d+$/.test(word)) return undefined;
  return Number(word) >= 2 ** 62 ? Number.POSITIVE_INFINITY : Number(word);
}

const cpusOf = (quota: number | undefined, period: number | undefined): number | undefined =>
  quota === undefined || !period ? undefined : quota / period;

export function parseLimits({ cgroup, meminfo }: Pick<KernelView, "cgroup" | "meminfo">): Limits {
  const machineSwap = /^SwapTotal:\s+0 /m.test(meminfo) ? 0 : undefined;
  if (!Object.keys(cgroup).some((path) => path.includes("/"))) {
    const [quota, period] = cgroup["cpu.max"]?.split(" ") ?? [];
    return {
      version: 2,
      memoryBytes: amount(cgroup["memory.max"]),
      swapBytes: amount(cgroup["memory.swap.max"]) ?? machineSwap,
      cpus: cpusOf(amount(quota), amount(period)),
      pids: amount(cgroup["pids.max"]),
    };
  }
  const memoryBytes = amount(cgroup["memory/memory.limit_in_bytes"]);
  const withSwap = amount(cgroup["memory/memory.memsw.limit_in_bytes"]);
  const swapOver = (memory: number, total: number): number => (Number.isFinite(total) ? total - memory : total);
  return {
    version: 1,
    memoryBytes,
    swapBytes: withSwap === undefined || memoryBytes === undefined ? machineSwap : swapOver(memoryBytes, withSwap),
    cpus: cpusOf(amount(cgroup["cpu/cpu.cfs_quota_us"]), amount(cgroup["cpu/cpu.cfs_period_us"])),
    pids: amount(cgroup["pids/pids.max"]),
  };
}

/** The kernel puts these in every network namespace once their module is loaded. They are down and lead nowhere. */
const DORMANT_TUNNELS = /^(tunl|gre|gretap|erspan|ip_vti|ip6_vti|sit|ip6tnl|ip6gre)0$/;

/** Every interface, route and IPv6 address but loopback's. */
export function waysOut({ interfaces, routes, addresses6 }: KernelView): string[] {
  const names = [...interfaces.matchAll(/^\s*([^\s:|]+):/gm)].map(([, name = ""]) => name);
  const beyondLoopback = (found: (string | undefined)[]): string[] => [
    ...new Set(found.flatMap((name) => (name && name !== "lo" ? name : []))),
  ];
  return [
    ...beyondLoopback(names.filter((name) => !DORMANT_TUNNELS.test(name))).map((name) => `the interface ${name}`),
    ...beyondLoopback(rows(routes).map((row, index) => (index > 0 ? row[0] : ""))).map((name) => `a route by ${name}`),
    ...beyondLoopback(rows(addresses6).map((row) => row.at(-1))).map((name) => `an IPv6 address on ${name}`),
  ];
}

/** In the order of their bits. */
const CAPABILITIES = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
  NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE
  SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL
  SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE`.split(
  /\s+/,
);

export function capabilitiesIn(hexMask: string): string[] {
  const bits = [...BigInt(`0x0${hexMask}`).toString(2)].reverse();
  return bits.flatMap((bit, index) => (bit === "1" ? (CAPABILITIES[index] ?? `number ${index}`) : []));
}
