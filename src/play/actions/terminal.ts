import type { JsonObject } from "../../support/json.js";
import { propertiesOf } from "./schema.js";
import { simpleTool, type Tool } from "./tools.js";

const FIELDS = ["action_type", "command", "session_id", "block", "wait_seconds", "file_path", "content"];
const TEXT = { type: "string" };

/** Harbor tasks and the reference's `tbench2_env`. */
export const isTerminalSchema = (actionSchema: JsonObject): boolean =>
  FIELDS.every((field) => field in propertiesOf(actionSchema));

/** Its eight kinds of action are more than a model needs. */
export const TERMINAL_TOOLS: Tool[] = [
  simpleTool("run_command", "Runs a shell command to its end.", { command: TEXT }, { action_type: "exec" }),
  simpleTool("write_file", "Writes a file.", { file_path: TEXT, content: TEXT }, { action_type: "write_file" }),
  simpleTool("submit", "Ends your work, and has it tested.", {}, { action_type: "evaluate" }),
];
