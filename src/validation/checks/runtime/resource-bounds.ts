import { isTask } from "../../../package/manifest/manifest.js";
import { CONTROLLERS_FIX } from "../../../sandbox/docker/engine-info.js";
import { MIB } from "../../../sandbox/profiles.js";
import { Cache } from "../../../support/cache.js";
import type { Finding } from "../../../support/finding.js";
import { sum } from "../../../support/numbers.js";
import { formatBytes } from "../../../support/text.js";
import { defineCheck, fail, type Outcome, pass } from "../../check.js";
import { type Inspection, inspection, launchFaults, unproven } from "../../confinement/inspection.js";
import { parseLimits } from "../../confinement/kernel-view.js";
import { dockerProvider, type Overruns, tryOverruns } from "../../confinement/probes.js";

/** More processes than any launch of ours allows. An engine under systemd gives the rest a far larger limit. */
const MAX_PIDS = 4096;
/** A quota is a whole number of microseconds. */
const CPU_ROUNDING = 0.001;

const UNSTOPPED: Record<keyof Overruns, string> = {
  memory: "A process that took twice its memory limit was not killed.",
  pids: "A process started twice as many threads as its limit allows.",
  disk: "A process wrote twice as much as its disk limit allows.",
  time: "A command outlived its time limit.",
};

const bytes = (value: number): string => (Number.isFinite(value) ? formatBytes(value) : "unlimited");
const count = (value: number): string => (Number.isFinite(value) ? String(value) : "unlimited");

export function judgeBounds(
  { spec, view }: Pick<Inspection, "spec" | "view">,
  stopped: Overruns,
  unenforced: string[] = [],
): Outcome {
  const { version, memoryBytes, swapBytes, cpus, pids } = parseLimits(view);
  const { cpu, memoryMb, diskMb } = spec.resources;
  const isServed = spec.profile === "served";
  const sizes = new Map(view.writable.map((folder) => [folder.device, folder.bytes]));
  const storage = sum([...sizes.values()]);
  const bounds = [
    { name: "memory", seen: memoryBytes, most: memoryMb * MIB, show: bytes },
    { name: "swap", seen: swapBytes, most: 0, show: bytes },
    { name: "CPUs", seen: cpus, most: cpu, slack: CPU_ROUNDING, show: count },
    { name: "processes", seen: pids, most: MAX_PIDS, show: count },
    ...(isServed ? [{ name: "writable storage", seen: storage, most: diskMb * MIB, show: bytes }] : []),
  ].filter(({ name }) => !unenforced.includes(name === "swap" ? "memory" : name));
  const probed = (Object.keys(UNSTOPPED) as (keyof Overruns)[]).filter((kind) => isServed || kind !== "disk");
  const finite = (value: number | undefined): number | null => (Number.isFinite(value) ? (value as number) : null);
  const measured = {
    cgroup_version: version,
    memory_bytes: finite(memoryBytes),
    swap_bytes: finite(swapBytes),
    cpus: finite(cpus),
    pids: finite(pids),
    storage_bytes: isServed ? storage : null,
    stopped: probed.filter((kind) => stopped[kind]),
  };

  const exceeded = bounds.flatMap(({ name, seen, most, slack = 0, show }) =>
    seen !== undefined && seen > most + slack
      ? `The limit on ${name} is ${show(seen)}; it must be at most ${show(most)}.`
      : [],
  );
  const unreadable = bounds.flatMap(({ name, seen }) => (seen === undefined ? name : []));
  const unstopped =
    unreadable.length + unenforced.length > 0 ? [] : probed.flatMap((kind) => (stopped[kind] ? [] : UNSTOPPED[kind]));
  const faults = [...launchFaults("bounds.too_high", exceeded), ...launchFaults("bounds.not_stopped", unstopped)];
  if (faults.length > 0) return fail(faults, measured);
  if (unenforced.length > 0) {
    return unproven(
      "bounds.unenforced",
      `This engine cannot limit ${unenforced.join(" or ")}.`,
      CONTROLLERS_FIX,
      measured,
    );
  }
  if (unreadable.length > 0) {
    const message = `The limit on ${unreadable.join(", ")} cannot be read from cgroup v${version}.`;
    return unproven(
      "bounds.unreadable",
      message,
      "Use an engine with the memory, swap, cpu and pids controllers turned on.",
      measured,
    );
  }
  const limits = bounds.map(({ name, seen = 0, show }) => `${name} ${show(seen)}`).join(", ");
  const notes: Finding[] = isServed
    ? []
    : [
        {
          code: "bounds.task_disk",
          level: "note",
          message: "A task's disk has no hard limit; semantic.resource_envelope measures it.",
        },
      ];
  return pass(`Limits in force: ${limits}. Overruns of ${probed.join(", ")} were stopped.`, measured, notes);
}

/** Overruns test the engine and the profile, and nothing of the package, so those that were stopped are remembered. */
const stoppedBefore = new Cache<Overruns>("overruns");

export const resourceBounds = defineCheck({
  id: "runtime.resource_bounds",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const { host, info } = (await dockerProvider(context)).engine;
    const key = JSON.stringify([host, info, isTask(context.manifest)]);
    const remembered = context.build.noCache ? undefined : await stoppedBefore.get(key);
    const known = remembered && judgeBounds(await inspection(context), remembered, info.unenforced);
    if (known?.status === "pass") return { ...known, measured: { ...known.measured, remembered: true } };
    const [inspected, stopped] = await Promise.all([inspection(context), tryOverruns(context)]);
    const outcome = judgeBounds(inspected, stopped, info.unenforced);
    if (outcome.status === "pass") await stoppedBefore.set(key, stopped);
    return outcome;
  },
});
