import type { ChatMessage } from "../models/chat.js";
import type { Limit, LogKind } from "../play/stored-run/format.js";
import type { JsonObject } from "../support/json.js";

export interface ToolTraceEntry {
  tool_name: string;
  arguments: JsonObject;
  result: { data: unknown; done: boolean; metadata: JsonObject; error: string | null };
}

export type Logs = Partial<Record<LogKind, string>>;

export type DropReason = "loss" | "no_reward";

/** A line of `results.jsonl` or `dropped.jsonl`, less its version. The top-level keys are the reference's; ours are in `extra`. */
export interface EpisodeRecord {
  episode_id: string;
  messages: ChatMessage[];
  /** Null if the episode failed, or the environment paid nothing. Training data never holds such a line. */
  reward: number | null;
  /** Whether the environment said that the episode was over. */
  done: boolean;
  tool_trace: ToolTraceEntry[];
  metrics: { turns: number; tool_calls: number; truncated: boolean };
  verify_metrics: { step_count?: number };
  /** The stored line also has the paths of its `training_trace`, `agent_log` and `verifier_log`. */
  artifacts: { final_state: JsonObject | null; transcript_length: number };
  task: JsonObject | null;
  extra: {
    seed: number;
    group: number;
    task_name?: string;
    /** The reset's arguments, as they were sent. */
    reset?: JsonObject;
    /** What was sent for each entry of the trace; null for a call that never reached the environment. */
    actions?: (JsonObject | null)[];
    truncated_by?: Limit[];
    shortened?: true;
    error?: string;
    dropped?: DropReason;
  };
  /** Stored in files of their own. */
  logs?: Logs;
}

/** Why training data leaves an episode out; undefined if it is kept. */
export function dropReason({ reward }: EpisodeRecord, keepLosses: boolean): DropReason | undefined {
  if (reward === null) return "no_reward";
  return reward < 0 && !keepLosses ? "loss" : undefined;
}
