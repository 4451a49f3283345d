import { EnvironmentError } from "../errors.js";
import type { EpisodeState, JsonSchema, StepResult, ToolDescription } from "../types.js";
import { isObject, type JsonObject, quote } from "../values.js";

/** A frame to send, and how to read its reply. */
export interface Exchange<Result> {
  readonly request: string;
  read(reply: string): Result;
}

export const CLOSE_FRAME = '{"type":"close"}';

const malformed = (problem: string): EnvironmentError =>
  new EnvironmentError("PROTOCOL_ERROR", `The server's reply does not follow the protocol: ${problem}.`);

const TEXT_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/gs;

/** Python's `json.dumps` writes `NaN` and `Infinity` bare, and the reference's client reads them. */
function parseFrame(reply: string): unknown {
  try {
    return JSON.parse(reply);
  } catch {
    const marked = reply.replace(TEXT_OR_NON_FINITE, (token) => (token[0] === '"' ? token : `{"\\u0000":"${token}"}`));
    return JSON.parse(marked, (_, value) => (isObject(value) && "\0" in value ? Number(value["\0"]) : value));
  }
}

function dataOf(reply: string, expectedType: string): JsonObject {
  let frame: unknown;
  try {
    frame = parseFrame(reply);
  } catch {
    throw malformed(`${quote(reply)} is not JSON`);
  }
  if (!isObject(frame) || !isObject(frame.data)) throw malformed(`${quote(reply)} has no data object`);
  if (frame.type === "error") {
    const { code = "EXECUTION_ERROR", message = "The server gave no reason.", ...details } = frame.data;
    throw new EnvironmentError(String(code), explain(code, String(message), details), details);
  }
  if (frame.type !== expectedType) throw malformed(`its type is ${quote(frame.type)}, not "${expectedType}"`);
  return frame.data;
}

/** The reference keeps the useful part out of its messages. */
function explain(code: unknown, message: string, { errors }: JsonObject): string {
  if (code === "CAPACITY_REACHED" && !message.includes("MAX_CONCURRENT_ENVS")) {
    return `${message} Close a session, or raise the server's max_concurrent_envs.`;
  }
  if (message !== "Invalid message" || !Array.isArray(errors)) return message;
  const faults = errors.filter(isObject).map(({ loc, msg }) => `${[loc].flat().join(".")}: ${msg}`);
  return `${message}: ${faults.join("; ")}`;
}

/** What a frame that nobody asked for means: servers say so why they are about to close. */
export function unpromptedError(text: string): unknown {
  try {
    return dataOf(text, "error");
  } catch (error) {
    return error;
  }
}

function readResult(reply: string): StepResult {
  const { observation, reward = null, done = false, metadata: beside } = dataOf(reply, "observation");
  if (!isObject(observation)) throw malformed(`the observation is ${quote(observation)}, not an object`);
  if (reward !== null && !Number.isFinite(reward) && typeof reward !== "boolean") {
    throw malformed(`the reward is ${quote(reward)}, not a number`);
  }
  if (typeof done !== "boolean") throw malformed(`done is ${quote(done)}, not true or false`);
  const result: StepResult = { observation, reward: reward === null ? null : Number(reward), done };
  const metadata = beside ?? observation.metadata;
  if (isObject(metadata) && Object.keys(metadata).length > 0) result.metadata = metadata;
  return result;
}

function rpc<Result>(method: string, params: JsonObject, read: (result: JsonObject) => Result): Exchange<Result> {
  return {
    request: JSON.stringify({ type: "mcp", data: { jsonrpc: "2.0", id: 1, method, params } }),
    read(reply) {
      const { result, error } = dataOf(reply, "mcp");
      if (isObject(error)) throw new EnvironmentError("TOOL_ERROR", String(error.message), { rpc_code: error.code });
      return read(isObject(result) ? result : { data: result });
    },
  };
}

function readTools({ tools }: JsonObject): ToolDescription[] {
  if (!Array.isArray(tools)) throw malformed("it lists no tools");
  return tools.filter(isObject).map((tool) => ({
    name: String(tool.name),
    description: String(tool.description ?? ""),
    inputSchema: (tool.inputSchema ?? tool.input_schema ?? {}) as JsonSchema,
  }));
}

/** Every call of a client, for the asynchronous and the blocking one alike. */
export const exchanges = {
  reset: (data: unknown = {}): Exchange<StepResult> => ({
    request: JSON.stringify({ type: "reset", data }),
    read: readResult,
  }),
  step: (data: unknown): Exchange<StepResult> => ({
    request: JSON.stringify({ type: "step", data }),
    read: readResult,
  }),
  state: (): Exchange<EpisodeState> => ({
    request: '{"type":"state"}',
    read: (reply) => ({ episode_id: null, step_count: 0, ...dataOf(reply, "state") }),
  }),
  listTools: (): Exchange<ToolDescription[]> => rpc("tools/list", {}, readTools),
  callTool: (name: string, input: unknown = {}): Exchange<unknown> =>
    rpc("tools/call", { name, arguments: input }, (result) => ("data" in result ? result.data : result)),
};
