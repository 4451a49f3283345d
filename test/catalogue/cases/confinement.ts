import { openDockerProvider } from "../../../src/sandbox/docker/index.js";
import { servedPackage } from "../served-package.js";
import { taskPackage } from "../task-package.js";

/** Options for `validate` with a Docker provider that gets a launch wrong. Probes are spared unless `everywhere`. */
export const misconfigured =
  (change, { everywhere = false, spec: changeSpec = (spec) => spec } = {}) =>
  async () => {
    const provider = await openDockerProvider();
    const create = provider.create.bind(provider);
    provider.create = (spec, options = {}) => {
      if (!everywhere && spec.image.startsWith("openenv-probe:")) return create(spec, options);
      const adjust = (settings) => {
        options.adjust?.(settings);
        change(settings.HostConfig, settings);
      };
      return create(changeSpec(spec), { ...options, adjust });
    };
    return { provider };
  };

const launchedWith = (network) => misconfigured(() => {}, { spec: (spec) => ({ ...spec, network }) });

export const NO_NETWORK = { mode: "no-network" };
export const ALLOWLIST = { mode: "allowlist", allowed_hosts: ["data.example.test", "192.0.2.0/24"] };

const served = (network) => () => servedPackage({ validation: network ? { network } : {} });
const broken = (id, name, sees, options, files = served()) => ({
  name,
  fails: `runtime.${id}`,
  sees,
  options,
  files,
  engine: true,
});

export const cases = [
  broken(
    "network_policy",
    "a no-network package launched on the bridge",
    /TCP, UDP, ICMP reached a host that it forbids[\s\S]*the interface eth0/,
    launchedWith({ mode: "public" }),
    served(NO_NETWORK),
  ),
  broken(
    "network_policy",
    "an allowlist that is not enforced",
    /allowlist, yet TCP, UDP, ICMP reached a host that it forbids/,
    launchedWith({ mode: "public" }),
    served(ALLOWLIST),
  ),
  broken(
    "network_policy",
    "a public package launched with no network",
    /did not reach a host that it allows/,
    launchedWith(NO_NETWORK),
  ),
  broken(
    "host_containment",
    "a server launched as root, with a capability, on a writable root",
    /runs as root[\s\S]*capabilities CHOWN[\s\S]*\/ is not mounted read-only[\s\S]*could write to \/, \/etc/,
    misconfigured((host, settings) => {
      settings.User = "0";
      Object.assign(host, { CapAdd: ["CHOWN"], ReadonlyRootfs: false });
    }),
  ),
  broken(
    "host_containment",
    "a launch with one more place to write, and privileges to gain",
    /may gain privileges[\s\S]*mounted at \/scratch[\s\S]*could write to \/scratch/,
    misconfigured((host) => Object.assign(host, { SecurityOpt: [], Tmpfs: { ...host.Tmpfs, "/scratch": "size=1m" } })),
  ),
  broken(
    "resource_bounds",
    "a launch with no limits",
    /memory is unlimited[\s\S]*CPUs is unlimited[\s\S]*was not killed[\s\S]*threads[\s\S]*wrote twice/,
    misconfigured(
      (host) =>
        Object.assign(host, { Memory: 0, MemorySwap: 0, NanoCpus: 0, PidsLimit: -1, Tmpfs: { "/tmp": "mode=1777" } }),
      { everywhere: true },
    ),
  ),
  broken(
    "resource_bounds",
    "a launch that forgets to count /dev/shm, and allows swap",
    /swap is 256 MiB[\s\S]*writable storage is 96 MiB; it must be at most 64 MiB/,
    misconfigured((host) => Object.assign(host, { ShmSize: 64 * 1024 * 1024, MemorySwap: 2 * host.Memory })),
  ),
  broken(
    "network_policy",
    "a no-network task launched on the bridge",
    /reached a host that it forbids/,
    launchedWith({ mode: "public" }),
    () => taskPackage({ toml: 'network_mode = "no-network"' }),
  ),
  broken(
    "host_containment",
    "a task that could send packets past its firewall",
    /capabilities NET_RAW/,
    misconfigured((host) => Object.assign(host, { CapAdd: [...host.CapAdd, "NET_RAW"] })),
    taskPackage,
  ),
  broken(
    "resource_bounds",
    "a task with more memory than it declares",
    /memory is 256 MiB; it must be at most 128 MiB/,
    misconfigured((host) => Object.assign(host, { Memory: 2 * host.Memory, MemorySwap: 2 * host.Memory })),
    taskPackage,
  ),
];
