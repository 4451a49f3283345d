import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { judgeBounds } from "../../../src/validation/checks/runtime/resource-bounds.js";
import { parseLimits } from "../../../src/validation/confinement/kernel-view.js";
import { describeFaults } from "../../catalogue/run.js";

const ID = "runtime.resource_bounds";

describeFaults(ID);

// The test engines run on cgroup v1. scripts/vm-job meets a real v2.
const V2 = { "memory.max": "268435456\n", "memory.swap.max": "0\n", "cpu.max": "50000 100000\n", "pids.max": "256\n" };
const STOPPED = { memory: true, pids: true, disk: true, time: true };

function judge(cgroup, { stopped = {}, swapTotal = 1024, profile = "served" } = {}) {
  const spec = { profile, resources: { cpu: 0.5, memoryMb: 256, diskMb: 64 } };
  const writable = ["/tmp", "/tmp/cache"].map((path) => ({ path, device: 1, bytes: 64 << 20 }));
  const view = { cgroup: { ...V2, ...cgroup }, meminfo: `SwapTotal:   ${swapTotal} kB\n`, writable };
  return judgeBounds({ spec, view }, { ...STOPPED, ...stopped });
}

describe(`${ID} on cgroup v2`, () => {
  it("passes limits that equal the declaration", () => {
    expect(judge({})).toMatchObject({ status: "pass", measured: { cgroup_version: 2, cpus: 0.5, swap_bytes: 0 } });
  });

  it.each([
    [{ "memory.max": "max\n" }, "The limit on memory is unlimited; it must be at most 256 MiB."],
    [{ "memory.swap.max": "max\n" }, "The limit on swap is unlimited; it must be at most 0 B."],
    [{ "cpu.max": "max 100000\n" }, "The limit on CPUs is unlimited; it must be at most 0.5."],
    [{ "cpu.max": "50000 50000\n" }, "The limit on CPUs is 1; it must be at most 0.5."],
    [{ "pids.max": "38203\n" }, "The limit on processes is 38203; it must be at most 4096."],
  ])("fails %j", (cgroup, message) => {
    expect(judge(cgroup)).toMatchObject({ status: "fail", findings: [{ message }] });
  });

  it.each(Object.keys(STOPPED))("fails when an overrun of %s is not stopped", (kind) => {
    expect(judge({}, { stopped: { [kind]: false } }).status).toBe("fail");
  });

  it("asks no disk limit of a task, and says so", () => {
    const { status, findings } = judge({}, { profile: "task", stopped: { disk: false } });
    expect([status, findings[1].message]).toEqual(["pass", expect.stringMatching(/no hard limit/)]);
  });

  it("skips without swap accounting, unless the machine has no swap", () => {
    expect(judge({ "memory.swap.max": undefined }).status).toBe("skip");
    expect(judge({ "memory.swap.max": undefined }, { swapTotal: 0 }).status).toBe("pass");
  });

  it("reads the same limits from both versions", () => {
    const limit = fc.option(fc.integer({ min: 1000, max: 2 ** 30 }), { nil: undefined });
    const same = (memory, quota, pids) => {
      const none = "9223372036854771712\n";
      const v1 = {
        "memory/memory.limit_in_bytes": memory ? `${memory}\n` : none,
        "memory/memory.memsw.limit_in_bytes": memory ? `${memory}\n` : none,
        "cpu/cpu.cfs_quota_us": `${quota ?? -1}\n`,
        "cpu/cpu.cfs_period_us": "100000\n",
        "pids/pids.max": `${pids ?? "max"}\n`,
      };
      const v2 = {
        "memory.max": `${memory ?? "max"}\n`,
        "memory.swap.max": memory ? "0\n" : "max\n",
        "cpu.max": `${quota ?? "max"} 100000\n`,
        "pids.max": `${pids ?? "max"}\n`,
      };
      const read = parseLimits({ cgroup: v1, meminfo: "" });
      expect(read).toEqual({ ...parseLimits({ cgroup: v2, meminfo: "" }), version: 1 });
      expect(read.memoryBytes).toBe(memory ?? Number.POSITIVE_INFINITY);
    };
    fc.assert(fc.property(limit, limit, limit, same), { seed: 1 });
  });
});
