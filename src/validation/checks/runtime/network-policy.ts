import { BlockList } from "node:net";
import { parseAllowedHosts } from "../../../sandbox/docker/allowed-hosts.js";
import { defineCheck, fail, pass } from "../../check.js";
import { inspection, launchFaults, mainService, unlistedSink, unproven } from "../../confinement/inspection.js";
import { waysOut } from "../../confinement/kernel-view.js";
import { controlReach, TRAFFIC } from "../../confinement/probes.js";

const named = (kinds: readonly string[]): string => kinds.join(", ").toUpperCase();

function covers(allowedHosts: string[], address: string): boolean {
  const list = new BlockList();
  for (const range of parseAllowedHosts(allowedHosts).ranges.filter((one) => !one.includes(":"))) {
    const [base = "", prefix = "32"] = range.split("/");
    list.addSubnet(base, Number(prefix));
  }
  return list.check(address);
}

export const networkPolicy = defineCheck({
  id: "runtime.network_policy",
  dependsOn: ["runtime.startup"],
  prepare: unlistedSink,
  async run(context) {
    const { mode, allowed_hosts } = context.manifest.network;
    const { spec, view, unlisted, listed } = await inspection(context);
    const keepsIn = mainService(spec)?.networks.every(({ isInternal }) => isInternal);
    if (keepsIn)
      return pass("The mode is public, which forbids nothing, and the Compose file sets a network of its own.", {
        mode,
      });
    if (covers(allowed_hosts, unlisted.address)) {
      return unproven(
        "network.covers_engine",
        `allowed_hosts covers the engine's own network (${unlisted.address}), so no probe can be aimed outside it.`,
        "Narrow the range.",
      );
    }
    // Traffic that got through needs no control. Traffic that did not counts only if the control's does.
    const isAllOpen = TRAFFIC.every((kind) => unlisted.reach[kind]);
    const control = isAllOpen ? unlisted.reach : await controlReach(context, unlisted.address);
    const kinds = TRAFFIC.filter((kind) => unlisted.reach[kind] || (control?.[kind] && unlisted.reach[kind] === false));
    const measured = {
      mode,
      probed: kinds,
      unlisted_sink: unlisted.reach,
      ...(listed && { listed_sink: listed.reach }),
    };

    const open = mode === "public" ? unlisted : listed;
    const blocked = open ? kinds.filter((kind) => !open.reach[kind]) : [];
    const leaked = mode === "public" ? [] : kinds.filter((kind) => unlisted.reach[kind]);
    const exits = mode === "no-network" ? waysOut(view) : [];
    const faults = [
      ...launchFaults("network.blocked", [
        blocked.length > 0 && `The mode is ${mode}, yet ${named(blocked)} did not reach a host that it allows.`,
      ]),
      ...launchFaults("network.open", [
        leaked.length > 0 && `The mode is ${mode}, yet ${named(leaked)} reached a host that it forbids.`,
        exits.length > 0 && `The mode is ${mode}, yet the sandbox has ${exits.join(", ")}.`,
      ]),
    ];
    if (faults.length > 0) return fail(faults, measured);
    if (kinds.length === 0) {
      const fix = "Let containers on the default bridge reach each other (the engine's `icc` setting).";
      return unproven(
        "network.no_control",
        "Even a container with an open network did not reach the test listener, so the probes are inconclusive.",
        fix,
        measured,
      );
    }
    const seen = {
      public: "reached the sink",
      "no-network":
        "did not reach a test listener that an unrestricted container reached, and the sandbox has only loopback",
      allowlist: "reached an allowed test listener, and not a forbidden one that an unrestricted container reached",
    }[mode];
    return pass(`${named(kinds)} ${seen}.`, measured);
  },
});
