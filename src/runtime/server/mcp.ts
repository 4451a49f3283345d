import { errorData, hasCode, messageOf } from "../errors.js";
import type { Session } from "../session.js";
import type { Toolbox } from "../tools.js";
import type { CallToolObservation } from "../types.js";
import { isObject, type JsonObject, quote } from "../values.js";
import type { Sessions, Slot } from "./sessions.js";

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const METHOD_NOT_FOUND = -32601;
const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
const SERVER_ERROR = -32000;

/** Newest first. */
export const PROTOCOL_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/** Who is asking. `initialize` changes it. */
export interface McpCaller {
  /** The session of its socket or of its `Mcp-Session-Id`. */
  slot: Slot | undefined;
  /** Whether it speaks standard MCP, and not the reference's dialect. */
  standard: boolean;
}

class RpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

function failure(id: unknown, error: unknown): JsonObject {
  const atCapacity = hasCode(error, "CAPACITY_REACHED");
  const code = error instanceof RpcError ? error.code : atCapacity ? SERVER_ERROR : INTERNAL_ERROR;
  return { jsonrpc: "2.0", id, error: { code, message: messageOf(error), data: atCapacity ? error.details : null } };
}

export const rpcRefusal = (error: unknown): JsonObject => {
  const { message, code: _code, ...details } = errorData(error);
  return { jsonrpc: "2.0", id: null, error: { code: SERVER_ERROR, message, data: details } };
};

function namedSlot(sessions: Sessions, id: unknown): Slot {
  const slot = sessions.find(id);
  if (!slot) throw new RpcError(INVALID_PARAMS, `Unknown session_id: ${quote(id)}. It may be closed or expired.`);
  return slot;
}

function toolsOf({ blueprint }: Sessions): Toolbox {
  // Validators match this message to the letter.
  if (!blueprint.tools) throw new RpcError(INTERNAL_ERROR, "Environment does not support MCP");
  return blueprint.tools;
}

function standardResult({ result, error }: CallToolObservation): JsonObject {
  if (result) return { content: result.content, structuredContent: result.structured_content, isError: false };
  if (error?.error_type === "tool_not_found") throw new RpcError(INVALID_PARAMS, error.message);
  return { content: [{ type: "text", text: error?.message }], isError: true };
}

type Method = (params: JsonObject, caller: McpCaller, sessions: Sessions) => unknown;

const METHODS: Record<string, Method> = {
  initialize({ protocolVersion }, caller, sessions) {
    const { name, version, description } = sessions.blueprint.metadata;
    caller.slot ??= sessions.open({ outlivesSocket: true });
    caller.standard = true;
    return {
      protocolVersion: PROTOCOL_VERSIONS.find((known) => known === protocolVersion) ?? PROTOCOL_VERSIONS[0],
      capabilities: { tools: {} },
      serverInfo: { name, version },
      instructions: description,
    };
  },

  ping: () => ({}),

  "tools/list"({ session_id }, caller, sessions) {
    if (session_id != null) namedSlot(sessions, session_id);
    return { tools: caller.standard && !sessions.blueprint.tools ? [] : toolsOf(sessions).descriptions };
  },

  async "tools/call"({ name, arguments: given, session_id }, caller, sessions) {
    const tools = toolsOf(sessions);
    const input = given ?? {};
    if (typeof name !== "string") throw new RpcError(INVALID_PARAMS, "params.name must be the name of a tool.");
    if (!isObject(input)) throw new RpcError(INVALID_PARAMS, "params.arguments must be an object.");
    const slot = session_id == null ? caller.slot : namedSlot(sessions, session_id);
    const call = (session: Session) => session.callTool(tools, name, input);
    const observation = await (slot ? call(slot.session) : sessions.throwaway(call));
    if (caller.standard) return standardResult(observation);
    if (observation.error) throw new RpcError(INTERNAL_ERROR, observation.error.message);
    return observation.result;
  },

  "openenv/session/create": (_params, caller, sessions) => ({
    session_id: (caller.slot ?? sessions.open({ outlivesSocket: true })).id,
  }),

  "openenv/session/close"({ session_id }, caller, sessions) {
    const slot = namedSlot(sessions, session_id);
    if (slot === caller.slot && slot.hangUp)
      throw new RpcError(INVALID_REQUEST, "Close the socket to close its session.");
    if (slot.hangUp) {
      slot.outlivesSocket = false;
      return { session_id, closed: false, closing: true };
    }
    sessions.close(slot);
    return { session_id, closed: true };
  },
};

/** Answers one JSON-RPC message. Undefined for one that standard MCP leaves unanswered. */
export async function answerRpc(
  message: unknown,
  caller: McpCaller,
  sessions: Sessions,
): Promise<JsonObject | undefined> {
  if (Array.isArray(message))
    return failure(null, new RpcError(PARSE_ERROR, "Send one request at a time, not a batch."));
  const { jsonrpc, method, id = null, params: given } = isObject(message) ? message : ({} as JsonObject);
  const params = given ?? {};
  const wellFormed = id === null || typeof id === "string" || typeof id === "number";
  if (jsonrpc !== "2.0" || typeof method !== "string" || !isObject(params) || !wellFormed) {
    const shape = '{"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {}}';
    return failure(null, new RpcError(INVALID_REQUEST, `Invalid request. One looks like ${shape}.`));
  }
  if (id === null && (caller.standard || method.startsWith("notifications/"))) return undefined;
  try {
    const run = Object.hasOwn(METHODS, method) ? METHODS[method] : undefined;
    if (!run) throw new RpcError(METHOD_NOT_FOUND, `Method not found: ${quote(method)}`);
    return { jsonrpc: "2.0", id, result: await run(params, caller, sessions) };
  } catch (error) {
    return failure(id, error);
  }
}

export async function answerRpcText(
  text: string,
  caller: McpCaller,
  sessions: Sessions,
): Promise<JsonObject | undefined> {
  let message: unknown;
  try {
    message = JSON.parse(text);
  } catch (error) {
    return failure(null, new RpcError(PARSE_ERROR, `Parse error: ${messageOf(error)}`));
  }
  return answerRpc(message, caller, sessions);
}
