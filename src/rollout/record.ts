import type { ChatMessage } from "../models/chat.js";
import type { JsonObject } from "../support/json.js";

export interface ToolTraceEntry {
  tool_name: string;
  arguments: JsonObject;
  result: { data: unknown; done: boolean; metadata: JsonObject; error: string | null };
}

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
  /** `training_trace` is a path from the run's folder. */
  artifacts: { final_state: JsonObject | null; transcript_length: number; training_trace?: string };
  task: JsonObject | null;
  extra: { seed: number; group: number; error?: string; dropped?: DropReason };
}

/** Why training data leaves an episode out; undefined if it is kept. */
export function dropReason({ reward }: EpisodeRecord, keepLosses: boolean): DropReason | undefined {
  if (reward === null) return "no_reward";
  return reward < 0 && !keepLosses ? "loss" : undefined;
}
