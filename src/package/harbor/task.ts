import type { Finding, Place } from "../../support/finding.js";
import type { Manifest } from "../manifest/manifest.js";
import type { ImageSource } from "../package.js";

export const TASK_FILE = "task.toml";
export const INSTRUCTION_FILE = "instruction.md";
export const SOLVE_SCRIPT = "solution/solve.sh";
export const TEST_SCRIPT = "tests/test.sh";

export interface TaskVariables {
  /** With the default of each `${NAME:-default}`. */
  env: Record<string, string>;
  /** @internal */
  envAsWritten: Record<string, string>;
}

/** How one of a trial's two scripts is run. */
export interface TaskPhase extends TaskVariables {
  /** Undefined for the image's user. */
  user: string | undefined;
  timeoutSeconds: number;
}

export interface TaskHealthcheck {
  command: string;
  interval_sec: number;
  timeout_sec: number;
  start_period_sec: number;
  start_interval_sec: number;
  retries: number;
}

/** A file or folder of the agent's container that a separate verifier gets. */
export interface TaskArtifact {
  source: string;
  /** Patterns for `tar --exclude`. */
  exclude: string[];
}

/** A container of the verifier's own, in which the agent has never been. */
export interface SeparateVerifier extends TaskVariables, Pick<HarborTask, "workdir" | "healthcheck" | "budgets"> {
  /** One that holds the tests. Undefined for the agent's image, into which they are copied. */
  image: ImageSource | undefined;
  network: Manifest["network"];
  artifacts: TaskArtifact[];
}

/** What it takes to run a Harbor task, beyond its manifest. Its own variables are set for the whole sandbox. */
export interface HarborTask extends TaskVariables {
  /** What the agent is told, without the leading canary comments. */
  instruction: string;
  workdir: string | undefined;
  healthcheck: TaskHealthcheck | undefined;
  /** `env` is the solution's: only the oracle and the canaries get it. */
  agent: TaskPhase;
  verifier: TaskPhase & { isOffline: boolean };
  /** @internal */
  separate: SeparateVerifier | undefined;
  /** With a prebuilt image and no Dockerfile, `environment/` is copied into the working directory. */
  copiesEnvironment: boolean;
  /** The entry of `reward.json` that counts; undefined if the task names none. */
  rewardKey: string | undefined;
  /** Every time limit that the task declares. */
  timeLimits: { name: string; seconds: number; at: Place }[];
  /** The budgets that `task.toml` states. Those of `validation/openenv.json` win in the manifest. */
  budgets: { field: "cpu" | "memory_mb" | "disk_mb"; value: number; at: Place }[];
  /** What the task asks for that we cannot run. With any of these, no trial starts. */
  obstacles: Finding[];
}
