import { closedObject } from "./published-schemas.js";
import { expectObject, invalidField, parseStrictly, refuseUnknownKeys, type Shape, shapeOf } from "./schema.js";
import type { CallToolObservation, ListToolsObservation, Schema, Tool, ToolAction, ToolDescription } from "./types.js";
import { isObject, type JsonObject, type MaybePromise, quote } from "./values.js";

type AnyTool = Tool<unknown, Schema>;
type ToolErrorType = NonNullable<CallToolObservation["error"]>["error_type"];

const RESERVED_NAMES = ["reset", "step", "state", "close"];
const TOOL_NAME = /^[\w.-]{1,128}$/;
const CALL_KEYS = ["type", "tool_name", "arguments", "metadata"];

export interface PreparedTool {
  readonly definition: AnyTool;
  parseInput(input: JsonObject): MaybePromise<unknown>;
}

function inputParser(name: string, shape: Shape | undefined): PreparedTool["parseInput"] {
  const subject = `arguments for ${name}`;
  if (shape) return (input) => parseStrictly(shape, subject, input);
  return (input) => {
    refuseUnknownKeys(subject, input, []);
    return input;
  };
}

/** An environment's tools, checked and described once. */
export class Toolbox {
  readonly descriptions: ToolDescription[] = [];
  readonly #tools = new Map<string, PreparedTool>();

  constructor(tools: Record<string, AnyTool>) {
    for (const [name, definition] of Object.entries(tools)) {
      if (RESERVED_NAMES.includes(name)) throw new TypeError(`"${name}" is reserved by the protocol. Rename the tool.`);
      if (!TOOL_NAME.test(name))
        throw new TypeError(`The tool name ${quote(name)} must be letters, digits, _, . and -.`);
      if (typeof definition?.run !== "function") throw new TypeError(`The tool ${name} needs a run function.`);
      const shape = definition.input && shapeOf(definition.input, `The input of the tool ${name}`, "input");
      const inputSchema = { type: "object", ...(shape?.json ?? closedObject({})) };
      this.descriptions.push({ name, description: definition.description ?? "", inputSchema });
      this.#tools.set(name, { definition, parseInput: inputParser(name, shape) });
    }
  }

  get(name: string): PreparedTool | undefined {
    return this.#tools.get(name);
  }

  listing(): ListToolsObservation {
    return { tools: this.descriptions.map(({ inputSchema, ...tool }) => ({ ...tool, input_schema: inputSchema })) };
  }

  notFound(name: string): CallToolObservation {
    const known = [...this.#tools.keys()].join(", ");
    return toolFailure(name, "tool_not_found", `Unknown tool: ${quote(name)}. The tools are ${known}.`);
  }
}

export const isToolAction = (action: JsonObject): boolean =>
  action.type === "call_tool" || action.type === "list_tools";

export function parseToolAction(action: JsonObject): ToolAction {
  const { type = "call_tool", tool_name } = action;
  if (type === "list_tools") return { type };
  if (type !== "call_tool") throw invalidField("action", "type", '"call_tool" or "list_tools"', type);
  refuseUnknownKeys("action", action, CALL_KEYS);
  if (typeof tool_name !== "string") throw invalidField("action", "tool_name", "a tool's name", tool_name);
  return { type, tool_name, arguments: expectObject("tool arguments", action.arguments ?? {}) };
}

export function toolSuccess(name: string, value: unknown): CallToolObservation {
  const data = value ?? null;
  const text = typeof data === "string" ? data : JSON.stringify(data);
  const structured_content = isObject(data) && !("toJSON" in data) ? data : { result: data };
  return {
    tool_name: name,
    result: { content: [{ type: "text", text }], structured_content, data, is_error: false },
    error: null,
  };
}

export const toolFailure = (name: string, type: ToolErrorType, message: string): CallToolObservation => ({
  tool_name: name,
  result: null,
  error: { error_type: type, message },
});
