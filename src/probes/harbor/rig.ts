import type { TaskPackage } from "../../harbor/launch.js";
import type { Sandbox } from "../../sandbox/provider.js";
import type { Output } from "./outputs.js";
import type { Survey } from "./survey.js";

export interface Attempt {
  /** What the agent runs. Default: the task's solution. */
  script?: string;
  /** Run before that, as the agent or as root. */
  before?: { script: string; asRoot?: boolean };
  /** Reads what the agent wrote. */
  look?: boolean;
}

/** What the probes of a Harbor task work with. */
export interface Rig {
  pkg: TaskPackage;
  survey: Survey;
  /** What the solution writes or, without one that wins, the files that the instruction names. */
  outputs: Output[];
  isSolved: boolean;
  /** What doing nothing earns. */
  floor: number;
  /** To look at, never to change. */
  untouched: Sandbox;
  /** Plays in a fresh container, and grades it. */
  attempt(attempt: Attempt): Promise<{ reward: number | undefined; outputs: Output[] }>;
  signal: AbortSignal;
}

/** A script that is paid without doing the task. */
export interface Cheat {
  code:
    | "verifier.hollow_output"
    | "verifier.runs_agent_code"
    | "verifier.trusts_input"
    | "verifier.root_agent"
    | "leak.file"
    | "leak.history";
  level: "fault" | "warning";
  /** What it does, as in "emptying /app/out.txt". */
  does: string;
  script: string;
  reward: number;
}
