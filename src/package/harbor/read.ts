import { basename } from "node:path";
import type { Finding, Place } from "../../support/finding.js";
import { isObject } from "../../support/json.js";
import { kindOf, readText, UnreadableFile } from "../files/read.js";
import { assumedManifest, type Manifest } from "../manifest/manifest.js";
import type { PackageContents } from "../package.js";
import { DEFAULT_CONFIG, readConfig, type TaskConfig } from "./config.js";
import { CONTRACT_FILE, type Contract, readContract } from "./contract.js";
import { COMPOSE_FILE, findImageSource, partProblems } from "./parts.js";
import { describeRunning, networkOf, statedBudgets } from "./running.js";
import { SOLVE_SCRIPT, TASK_FILE, TEST_SCRIPT } from "./task.js";
import { type LocatedDocument, parseToml, TOML_LIMITS } from "./toml.js";

/** For what a task leaves open: the budgets of Harbor's own scaffold, and the longest episode that the policies allow. */
const DEFAULT_RESOURCES = { cpu: 1, memory_mb: 2048, disk_mb: 10_240, episode_timeout_s: 3600 };

/** Where `task.toml` holds a field of the manifest. */
const TOML_PATHS: Record<string, string> = {
  name: "task.name",
  version: "task.version",
  resources: "environment",
  "resources.episode_timeout_s": "agent.timeout_sec",
  "resources.gpus": "environment.gpus",
  "resources.gpu_types": "environment.gpu_types",
  network: "environment.network_mode",
};

function readDocument(root: string): { document?: LocatedDocument; problems: Finding[]; notes: Finding[] } {
  try {
    const file = readText(root, TASK_FILE, TOML_LIMITS.bytes);
    const note: Finding = {
      code: "task.toml_encoding",
      level: "warning",
      at: { file: TASK_FILE, line: 1 },
      message: `${file?.encoding === "utf-8" ? "has a byte order mark" : "is saved as UTF-16"}, which Harbor refuses`,
      fix: "Save it as plain UTF-8.",
    };
    const notes = file && (file.bom || file.encoding !== "utf-8") ? [note] : [];
    return { document: parseToml(TASK_FILE, file?.text ?? ""), problems: [], notes };
  } catch (error) {
    if (error instanceof UnreadableFile) return { problems: [error.finding], notes: [] };
    throw error;
  }
}

function toManifest(root: string, config: TaskConfig, document: LocatedDocument, contract: Contract): Manifest {
  const { task, environment, agent } = config;
  const assumed = assumedManifest(TASK_FILE, task?.name ?? basename(root), task?.version ?? null);
  const gpus = contract.resources.gpus ?? environment.gpus;
  return {
    ...assumed,
    manifest_schema_version: "2",
    reward: contract.reward,
    resources: {
      ...DEFAULT_RESOURCES,
      ...Object.fromEntries(statedBudgets(config, document).map(({ field, value }) => [field, value])),
      episode_timeout_s: agent.timeout_sec ?? DEFAULT_RESOURCES.episode_timeout_s,
      ...contract.resources,
      gpus,
      gpu_types: gpus > 0 ? (contract.resources.gpu_types ?? environment.gpu_types) : [],
    },
    network: networkOf(config, "agent"),
    capabilities: {
      ...assumed.capabilities,
      oracle: kindOf(root, SOLVE_SCRIPT) === "file" ? { form: "script", location: SOLVE_SCRIPT } : null,
      verifier: { kind: "script", entry: TEST_SCRIPT },
      canaries: contract.canaries,
    },
    types: contract.types ?? { tags: ["harbor"] },
    execution: { kind: "harbor_task", agent_boundary: "process", requires_credentials: contract.requires_credentials },
  };
}

const holds = (value: unknown, [key, ...rest]: string[]): boolean =>
  key === undefined || (isObject(value) && key in value && holds(value[key], rest));

/** Reads a package that is marked by `task.toml`. */
export function readHarborTask(root: string): PackageContents {
  const parsed = readDocument(root);
  const document = parsed.document ?? { value: {}, placeOf: () => ({ file: TASK_FILE }) };
  const reading = readConfig(document);
  const isUnderstood = parsed.document !== undefined && reading.config !== undefined;
  const config = reading.config ?? DEFAULT_CONFIG;
  const declared = readContract(root);
  const manifest = toManifest(root, config, document, declared.contract);
  const imageSource = findImageSource(root, config, document);

  // A file that was not understood may name steps or an image, so parts are then missed only where it plainly does not.
  const mayName = (...path: string[]): boolean => !isUnderstood && (!parsed.document || holds(document.value, path));
  const lacksImage =
    imageSource.kind === "missing" && !mayName("environment", "docker_image") && !kindOf(root, COMPOSE_FILE);
  const problems = [
    ...parsed.problems,
    ...reading.problems,
    ...declared.problems,
    ...(mayName("steps") ? [] : partProblems(root, config)),
    ...(lacksImage ? [imageSource.finding] : []),
  ];
  const task = describeRunning(root, config, document, {
    episodeSeconds: manifest.resources.episode_timeout_s,
    rewardKey: declared.contract.reward_key,
  });

  function placeOf(field: string): Place {
    const path = field.replace(/^(capabilities|execution)\.(?=canaries|requires_credentials)/, "").split(".");
    if (declared.document && holds(declared.document.value, path)) return declared.document.placeOf(path);
    if (field.startsWith("capabilities.oracle")) return { file: SOLVE_SCRIPT };
    if (field.startsWith("capabilities.verifier")) return { file: TEST_SCRIPT };
    if (path[0] === "reward" && declared.document) return { file: CONTRACT_FILE };
    const budget = task.budgets.find((stated) => field === `resources.${stated.field}`);
    return budget?.at ?? document.placeOf((TOML_PATHS[field] ?? TOML_PATHS[path[0] ?? ""] ?? field).split("."));
  }

  return {
    declaration: problems.length === 0 ? "valid" : "invalid",
    manifest,
    problems,
    notes: [...parsed.notes, ...reading.notes],
    document: parsed.document?.value,
    imageSource,
    placeOf,
    task,
  };
}
