// The wire format of the reference's `tbench2_env`. Its client sends every field, with null for those it does not use.
import { z } from "zod";

/** Linux takes 128 KiB in one argument, and a character may need three bytes. */
const MAX_COMMAND_LENGTH = 32_768;

const withoutNul = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");

export const action = z.object({
  action_type: z.enum(["exec", "write", "view", "wait", "kill", "write_file", "evaluate", "close"]).default("exec"),
  command: withoutNul.max(MAX_COMMAND_LENGTH, "is too long: send long text with write_file").default(""),
  session_id: z.string().max(200).nullish(),
  block: z.boolean().default(true),
  wait_seconds: z.number().min(0).nullish(),
  file_path: withoutNul.max(4096).default(""),
  content: z.string().default(""),
});

export type Action = z.output<typeof action>;

export const observation = z.object({
  instruction: z.string(),
  output: z.string(),
  success: z.boolean(),
  error: z.string(),
  task_id: z.string(),
  task_path: z.string(),
  session_id: z.string().nullable(),
  action_type: z.string(),
  info: z.record(z.string(), z.unknown()),
});

export type Observation = z.output<typeof observation>;

/** What an action came to. */
export type Reply = Partial<Pick<Observation, "output" | "success" | "error" | "info">> & {
  reward?: number;
  done?: boolean;
};

export const resetOptions = z.object({ task_id: z.string().nullish(), task_path: z.string().nullish() });

export const publicTask = z.object({ task_id: z.string(), instruction: z.string() });

export const publicState = z.object({
  task_id: z.string(),
  task_path: z.string(),
  session_id: z.string(),
  terminal_ready: z.boolean(),
  last_action_type: z.string(),
  last_command: z.string(),
  last_output: z.string(),
});
