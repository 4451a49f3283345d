import { closestWord } from "../../support/spelling.js";
import type { Check } from "../check.js";
import { LEVELS, localEntries, type Policy, ValidationSetupError } from "../policy.js";

// A static run never pays for loading what talks to a server.
const BUILT_IN = [
  () => import("../checks/static/index.js"),
  () => import("../checks/runtime/index.js"),
  () => import("../checks/semantic/index.js"),
];

export interface Selection {
  /** The ids that get a row, in the policy's order. */
  wanted: string[];
  /** Every check that could be needed, those that others depend on included. */
  checks: Map<string, Check>;
}

export async function builtInChecks(level: number = LEVELS.length): Promise<Check[]> {
  const modules = await Promise.all(BUILT_IN.slice(0, level).map((load) => load()));
  return modules.flatMap(({ checks }) => checks);
}

/** Finds a check by its id, or by the part after the dot. */
export function resolveCheckId(typed: string, ids: string[]): string {
  const name = typed.toLowerCase().replaceAll("-", "_");
  const id = ids.find((candidate) => candidate === name || candidate.endsWith(`.${name}`));
  if (id) return id;
  const meant =
    closestWord(name, ids) ??
    ids.find((candidate) => closestWord(name.replace(/^.*\./, ""), [candidate.replace(/^.*\./, "")]));
  throw new ValidationSetupError(
    `There is no check "${typed}".`,
    `${meant ? `Did you mean ${meant}? ` : ""}\`openenv explain\` lists them all.`,
  );
}

function refuseBrokenDependencies(id: string, checks: Map<string, Check>, policy: Policy, trail: string[] = []): void {
  if (trail.includes(id)) {
    throw new ValidationSetupError(
      `Checks depend on each other: ${[...trail, id].join(" → ")}.`,
      "Remove one of these dependencies.",
    );
  }
  for (const dependency of checks.get(id)?.dependsOn ?? []) {
    if (!checks.has(dependency) || !localEntries(policy).some(({ check_id }) => check_id === dependency)) {
      const fix =
        policy.policy_version === "v1"
          ? "Use policy v2; v1 supports --level static only."
          : "Add it to the policy, at that level or below.";
      throw new ValidationSetupError(`Policy ${policy.policy_version} cannot run ${id} without ${dependency}.`, fix);
    }
    refuseBrokenDependencies(dependency, checks, policy, [...trail, id]);
  }
}

export async function selectChecks(
  policy: Policy,
  level: number,
  only: string[],
  ownChecks: Check[],
): Promise<Selection> {
  const entries = localEntries(policy);
  const ids = entries.map(({ check_id }) => check_id);
  for (const { id } of ownChecks) {
    if (!ids.includes(id))
      throw new ValidationSetupError(
        `Policy ${policy.policy_version} has no entry for the check ${id}.`,
        "Pass a policy that lists it.",
      );
  }
  const asked = only.map((typed) => resolveCheckId(typed, ids));
  const chosen = entries.filter((entry) => (asked.length > 0 ? asked.includes(entry.check_id) : entry.level <= level));
  const tooHigh = chosen.find((entry) => entry.level > level);
  if (tooHigh)
    throw new ValidationSetupError(
      `${tooHigh.check_id} is above --level ${LEVELS[level - 1]}.`,
      "Raise the level, or leave it out.",
    );

  const highest = Math.max(1, ...chosen.map((entry) => entry.level));
  const checks = new Map([...(await builtInChecks(highest)), ...ownChecks].map((check) => [check.id, check]));
  const wanted = chosen.map(({ check_id }) => check_id);
  for (const id of wanted) refuseBrokenDependencies(id, checks, policy);
  return { wanted, checks };
}
