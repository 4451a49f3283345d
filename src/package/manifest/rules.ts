import { posix } from "node:path";
import type { Manifest } from "./manifest.js";
import { type FieldProblem, schemaProblems } from "./schema-problems.js";
import { manifestV1, manifestV2 } from "./schema-validators.js";
import { readSchema } from "./schemas.js";

interface Rule {
  /** The fields that it reads. It is tried once they are valid by themselves. */
  reads: string[];
  /** Default: `manifest.conflict`. */
  code?: string;
  at: string;
  isBroken(manifest: Manifest): boolean;
  message: string;
  fix: string;
}

const isPortablePath = (path: string): boolean =>
  path !== "" && !/^\/|[\\:\0]/.test(path) && !path.split("/").includes("..");

const pathRule = (key: "probe_path" | "dockerfile" | "context"): Rule => ({
  code: "manifest.bad_value",
  reads: [`execution.${key}`],
  at: `execution.${key}`,
  isBroken({ execution }) {
    if (execution?.kind !== "openenv_ws") return false;
    return !isPortablePath(execution[key]) || (key !== "context" && /^\.\/?$/.test(posix.normalize(execution[key])));
  },
  message: `must be the path of a ${key === "context" ? "folder" : "file"} inside the package`,
  fix: "Write it relative to the package, with `/`, and without `..` or `:`.",
});

const hasInfinity = (value: unknown): boolean =>
  typeof value === "number"
    ? !Number.isFinite(value)
    : typeof value === "object" && value !== null && Object.values(value).some(hasInfinity);

const RULES: Rule[] = [
  {
    code: "manifest.bad_value",
    reads: ["reward.range"],
    at: "reward.range",
    isBroken: ({ reward: { range } }) => range[0] >= range[1],
    message: "must be strictly increasing",
    fix: "Write the lowest reward first, as in [0, 1].",
  },
  {
    reads: ["capabilities.verifier"],
    at: "capabilities.verifier",
    isBroken: ({ capabilities: { verifier } }) => verifier.kind === "script" && !verifier.entry,
    message: "a script verifier needs `entry`",
    fix: "Name the script in `entry`, or use kind reward_channel.",
  },
  {
    reads: ["capabilities.verifier"],
    at: "capabilities.verifier.entry",
    isBroken: ({ capabilities: { verifier } }) => verifier.kind === "reward_channel" && verifier.entry !== null,
    message: "a reward_channel verifier has no `entry`",
    fix: "Remove `entry`, or use kind script.",
  },
  {
    reads: ["resources.gpus", "resources.gpu_types"],
    at: "resources.gpu_types",
    isBroken: ({ resources }) => resources.gpu_types.length > 0 && resources.gpus === 0,
    message: "needs `gpus` above 0",
    fix: "Say how many in `gpus`, or remove `gpu_types`.",
  },
  {
    reads: ["network"],
    at: "network.allowed_hosts",
    isBroken: ({ network }) => network.mode !== "allowlist" && network.allowed_hosts.length > 0,
    message: "has no effect unless the mode is allowlist",
    fix: "Set `mode: allowlist`, or remove `allowed_hosts`.",
  },
  {
    reads: ["network"],
    at: "network.mode",
    isBroken: ({ network }) => network.mode === "allowlist" && network.allowed_hosts.length === 0,
    message: "allowlist needs at least one host in `allowed_hosts`",
    fix: "List the hosts, or use `mode: no-network`.",
  },
  {
    reads: ["capabilities.oracle", "capabilities.set_state"],
    at: "capabilities.oracle.form",
    isBroken: ({ capabilities }) => capabilities.oracle?.form === "injected_state" && !capabilities.set_state,
    message: "an injected_state oracle needs `set_state: true`",
    fix: "Let reset take `injected_state` and declare `set_state: true`, or use a script oracle.",
  },
  {
    reads: ["capabilities.llm_judged", "judge"],
    at: "capabilities.llm_judged",
    isBroken: ({ capabilities, judge }) => capabilities.llm_judged && judge === null,
    message: "a judged environment needs a judge pin",
    fix: "Add `judge`, with model and version.",
  },
  {
    reads: ["capabilities.llm_judged", "reward.variance_tolerance"],
    at: "capabilities.llm_judged",
    isBroken: ({ capabilities, reward }) => capabilities.llm_judged && reward.variance_tolerance === null,
    message: "a judged environment needs reward.variance_tolerance",
    fix: "Declare how much the judge's score may vary, such as `variance_tolerance: 0.05`.",
  },
  {
    reads: ["capabilities.llm_judged", "judge"],
    at: "judge",
    isBroken: ({ capabilities, judge }) => !capabilities.llm_judged && judge !== null,
    message: "a judge pin needs `llm_judged: true`",
    fix: "Declare capabilities.llm_judged, or remove `judge`.",
  },
  {
    code: "manifest.bad_value",
    reads: ["judge"],
    at: "judge.params",
    isBroken: ({ judge, execution }) => execution !== undefined && hasInfinity(judge?.params),
    message: "every number must be finite",
    fix: "Replace .inf and .nan.",
  },
  pathRule("probe_path"),
  pathRule("dockerfile"),
  pathRule("context"),
];

const overlaps = (field: string[], other: string[]): boolean =>
  field.every((key, index) => (other[index] ?? key) === key);

/** Checks a would-be manifest against its schema and the rules across fields, and fills in its defaults. */
export function manifestProblems(candidate: { manifest_schema_version: "1" | "2" }): FieldProblem[] {
  const version = candidate.manifest_schema_version;
  const problems = schemaProblems(
    version === "1" ? manifestV1 : manifestV2,
    readSchema(`manifest-v${version}`),
    candidate,
  );
  const isValid = (field: string): boolean => {
    const path = field.split(".");
    const section = path[0] ?? "";
    const isThere = section in candidate || section === "execution";
    return isThere && !problems.some((problem) => overlaps(path, problem.path));
  };
  const broken = RULES.filter((rule) => rule.reads.every(isValid) && rule.isBroken(candidate as Manifest));
  return [
    ...problems,
    ...broken.map(({ code, at, message, fix }) => ({
      code: code ?? "manifest.conflict",
      path: at.split("."),
      message,
      fix,
    })),
  ];
}
