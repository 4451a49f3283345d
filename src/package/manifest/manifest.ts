import type { JsonObject } from "../../support/json.js";

export const SIGNATURES = ["openenv.yaml", "task.toml"] as const;
export type Signature = (typeof SIGNATURES)[number];

export interface ServedExecution {
  kind: "openenv_ws";
  probe_path: string;
  dockerfile: string;
  context: string;
  agent_boundary: "api";
  requires_credentials: boolean;
}

export interface TaskExecution {
  kind: "harbor_task";
  agent_boundary: "process";
  requires_credentials: boolean;
}

/** What a package declares, whatever its format, with defaults filled in. The keys are those of the report. */
export interface Manifest {
  manifest_schema_version: "1" | "2";
  name: string;
  version: string | null;
  signature: Signature;
  reward: {
    range: [number, number];
    oracle_tolerance: number;
    floor_margin: number;
    variance_tolerance: number | null;
  };
  judge: { model: string; version: string; params: JsonObject } | null;
  resources: {
    cpu: number;
    memory_mb: number;
    disk_mb: number;
    episode_timeout_s: number;
    gpus: number;
    gpu_types: string[];
  };
  task_distribution: {
    generator_seed: number | null;
    dataset_version: string | null;
    generator_model: string | null;
  } | null;
  network: { mode: "public" | "no-network" | "allowlist"; allowed_hosts: string[] };
  capabilities: {
    oracle: { form: "injected_state" | "script"; location: string } | null;
    verifier: { kind: "reward_channel" | "script"; entry: string | null };
    set_state: boolean;
    llm_judged: boolean;
    rubric_tree: boolean;
    task_api: boolean;
    canaries: string | null;
    /** Left out and empty differ: an empty list declares that there are no tools. */
    declared_tools?: string[];
    declared_task_count?: Record<string, number>;
  };
  types: { tags: string[] };
  /** Only in version 2. */
  execution?: ServedExecution | TaskExecution;
}

export const isTask = (manifest: Manifest): boolean => manifest.execution?.kind === "harbor_task";

export const isServed = (manifest: Manifest): boolean => !isTask(manifest);

/** Stands in for a declaration that is missing or broken, so that the package can still be built and started. */
export const assumedManifest = (signature: Signature, name: string, version: string | null): Manifest => ({
  manifest_schema_version: "1",
  name,
  version,
  signature,
  reward: { range: [0, 1], oracle_tolerance: 0, floor_margin: 0.5, variance_tolerance: null },
  judge: null,
  resources: { cpu: 1, memory_mb: 2048, disk_mb: 1024, episode_timeout_s: 60, gpus: 0, gpu_types: [] },
  task_distribution: null,
  network: { mode: "public", allowed_hosts: [] },
  capabilities: {
    oracle: null,
    verifier: { kind: "reward_channel", entry: null },
    set_state: false,
    llm_judged: false,
    rubric_tree: false,
    task_api: false,
    canaries: null,
  },
  types: { tags: [] },
});
