import { realpathSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readText, UnreadableFile, unlessUnreadable } from "../package/files/read.js";
import { type FieldProblem, schemaProblems } from "../package/manifest/schema-problems.js";
import { policyFile } from "../package/manifest/schema-validators.js";
import { readSchema } from "../package/manifest/schemas.js";
import { parseYaml, YAML_LIMITS } from "../package/manifest/yaml.js";
import { formatFinding } from "../support/finding.js";
import { closestWord } from "../support/spelling.js";
import { isBuiltInPolicy, loadPolicy, type Policy, type PolicyEntry, ValidationSetupError } from "./policy.js";

/** As `schemas/policy.schema.json` describes it. */
interface PolicyFile {
  extends?: string;
  policy_version?: string;
  bounds?: Partial<Policy["bounds"]>;
  entries?: (Partial<PolicyEntry> & Pick<PolicyEntry, "check_id" | "severity">)[];
}

function textOf(path: string): string {
  try {
    const real = realpathSync.native(path);
    return readText(dirname(real), basename(real), YAML_LIMITS.bytes)?.text ?? "";
  } catch (error) {
    if (error instanceof UnreadableFile) throw error;
    throw new ValidationSetupError(
      `There is no policy "${path}".`,
      "Choose v1 or v2, or name a file that can be read.",
    );
  }
}

function* entryProblems({ extends: base, entries = [] }: PolicyFile, known: Policy): Generator<FieldProblem> {
  const ids = known.entries.map(({ check_id }) => check_id);
  if (!base && entries.length === 0)
    yield { path: ["entries"], message: "is required", fix: "List the checks, or write `extends: v2`." };
  for (const [index, { check_id, level }] of entries.entries()) {
    const path = ["entries", String(index), "check_id"];
    if (entries.findIndex((entry) => entry.check_id === check_id) < index)
      yield { path, message: `${check_id} is listed twice`, fix: "Keep one." };
    if (ids.includes(check_id) || level !== undefined) continue;
    const meant = closestWord(check_id, ids);
    const fix = meant ? `Did you mean ${meant}?` : "Correct the id, or give a check of your own its `level`.";
    yield { path, message: `there is no check ${check_id}`, fix };
  }
}

/** What the file leaves out comes from v2; the list of checks does so only with `extends`. */
function toPolicy(file: PolicyFile, name: string): Policy {
  const known = loadPolicy(file.extends ?? "v2");
  const entries = new Map((file.extends ? known.entries : []).map((entry) => [entry.check_id, entry]));
  for (const entry of file.entries ?? []) {
    const builtIn = loadPolicy("v2").entries.find(({ check_id }) => check_id === entry.check_id);
    entries.set(entry.check_id, { level: 1, lane: "local", ...builtIn, ...entry });
  }
  const version = file.policy_version ?? name;
  const policy = {
    policy_version: version,
    bounds: { ...known.bounds, ...file.bounds },
    entries: [...entries.values()],
  };
  // A report must not claim a built-in policy for an edited copy of it.
  const isEditedCopy = isBuiltInPolicy(version) && !isDeepStrictEqual(policy, loadPolicy(version));
  return isEditedCopy ? { ...policy, policy_version: `${version}+${name}` } : policy;
}

/** Reads a policy from a YAML or JSON file. */
export function readPolicyFile(path: string): Policy {
  return unlessUnreadable(
    () => {
      const yaml = parseYaml(path, textOf(path));
      const file = (yaml.root.value ?? {}) as PolicyFile;
      const misshapen = schemaProblems(policyFile, readSchema("policy"), file);
      const [problem] = misshapen.length > 0 ? misshapen : entryProblems(file, loadPolicy("v2"));
      if (!problem) return toPolicy(file, basename(path));
      const message = `${problem.path.join(".") || "the policy"}: ${problem.message}`;
      throw new UnreadableFile({ at: yaml.placeOf(problem.path, problem.onKey), message, fix: problem.fix });
    },
    (fault) => {
      throw new ValidationSetupError(formatFinding({ ...fault, at: { ...fault.at, file: path } }), fault.fix ?? "");
    },
  );
}
