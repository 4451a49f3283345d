import type { Finding, Place } from "../../support/finding.js";

export const TASK_FILE = "task.toml";
export const INSTRUCTION_FILE = "instruction.md";
export const SOLVE_SCRIPT = "solution/solve.sh";
export const TEST_SCRIPT = "tests/test.sh";

/** How one of a trial's two scripts is run. */
export interface TaskPhase {
  /** Undefined for the image's user. */
  user: string | undefined;
  timeoutSeconds: number;
  env: Record<string, string>;
}

export interface TaskHealthcheck {
  command: string;
  interval_sec: number;
  timeout_sec: number;
  start_period_sec: number;
  start_interval_sec: number;
  retries: number;
}

/** What it takes to run a Harbor task, beyond its manifest. */
export interface HarborTask {
  /** What the agent is told, without the leading canary comments. */
  instruction: string;
  workdir: string | undefined;
  /** Set for the whole sandbox. */
  env: Record<string, string>;
  healthcheck: TaskHealthcheck | undefined;
  /** `env` is the solution's: only the oracle and the canaries get it. */
  agent: TaskPhase;
  verifier: TaskPhase & { isOffline: boolean };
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
