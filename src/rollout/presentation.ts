import { textOf } from "../models/chat.js";
import type { ToolDescription } from "../runtime/types.js";
import { isObject, type JsonObject } from "../support/json.js";
import { propertiesOf, type Tool, toolsFrom } from "./tools.js";

/** How an environment looks to a player. */
export interface Presentation {
  tools: Tool[];
  /** The first message, from the reset's observation. */
  opening(observation: JsonObject): string;
  show(observation: JsonObject): string;
  /** The tool that has the episode scored, if the player stops without calling it. */
  closingTool?: string;
}

export interface Description {
  /** What the environment says it is. */
  summary: string;
  actionSchema: JsonObject;
  /** Takes the place of the tools that the schema would give. */
  tools?: Tool[] | undefined;
}

/** Longer output is cut in the middle, so that one command cannot fill a model's context. */
const MAX_OUTPUT_LENGTH = 16_000;

export const simpleTool = (
  name: string,
  description: string,
  properties: JsonObject,
  fixed: JsonObject = {},
): Tool => ({
  name,
  description,
  parameters: { type: "object", properties, required: Object.keys(properties) },
  toAction: (input) => ({ ...input, ...fixed }),
});

const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value ?? null));

/** What an observation says went wrong, in the shapes of a tool's result and of a terminal's. */
export function errorIn({ error }: JsonObject): string | undefined {
  const message = isObject(error) ? error.message : error;
  return typeof message === "string" && message ? message : undefined;
}

function showObservation(observation: JsonObject): string {
  const { reward: _reward, done: _done, metadata: _metadata, ...shown } = observation;
  if (typeof shown.tool_name === "string" && "result" in shown) {
    const { result } = shown;
    const error = errorIn(shown);
    if (error) return `Error: ${error}`;
    return isObject(result) && "content" in result ? textOf(result.content) || asText(result.data) : asText(result);
  }
  const values = Object.values(shown);
  return values.length === 1 && typeof values[0] === "string" ? values[0] : JSON.stringify(shown);
}

function showTerminal(observation: JsonObject): string {
  const output = textOf(observation.output);
  const half = MAX_OUTPUT_LENGTH / 2;
  const cut = `${output.slice(0, half)}\n[${output.length - 2 * half} characters left out]\n${output.slice(-half)}`;
  const code = isObject(observation.info) ? observation.info.exit_code : undefined;
  const error = errorIn(observation);
  const lines = [
    output.length > MAX_OUTPUT_LENGTH ? cut : output,
    code && `[exit code ${code}]`,
    error && `Error: ${error}`,
  ];
  // A cut may fall inside a surrogate pair, and model servers refuse half of one.
  return (
    lines
      .filter(Boolean)
      .join("\n")
      .replace(/\p{Cs}/gu, "\ufffd") || "[no output]"
  );
}

const TEXT = { type: "string" };

/** Harbor tasks and the reference's `tbench2_env`, whose eight kinds of action are more than a model needs. */
const TERMINAL: Presentation = {
  tools: [
    simpleTool("run_command", "Runs a shell command to its end.", { command: TEXT }, { action_type: "exec" }),
    simpleTool("write_file", "Writes a file.", { file_path: TEXT, content: TEXT }, { action_type: "write_file" }),
    simpleTool("submit", "Ends your work, and has it tested.", {}, { action_type: "evaluate" }),
  ],
  opening: ({ instruction }) => textOf(instruction),
  show: showTerminal,
  closingTool: "submit",
};

const TERMINAL_FIELDS = ["action_type", "command", "session_id", "block", "wait_seconds", "file_path", "content"];

export function presentationOf({ summary, actionSchema, tools }: Description, listed: ToolDescription[]): Presentation {
  if (TERMINAL_FIELDS.every((field) => field in propertiesOf(actionSchema))) return TERMINAL;
  return {
    tools: tools ?? toolsFrom(actionSchema, listed),
    opening: (observation) =>
      [summary, showObservation(observation)].filter((part) => part && part !== "{}").join("\n\n") || "Begin.",
    show: showObservation,
  };
}
