import { isObject, type JsonObject, showValue } from "../../support/json.js";
import type { Connection } from "./connection.js";
import { orFault, WireFault } from "./fault.js";

const METHOD_NOT_FOUND = -32601;
const INTERNAL_ERROR = -32603;

export interface ToolListing {
  tools: (JsonObject & { name: string })[];
  /** The server has more pages, which are not read. */
  isPartial: boolean;
}

/** The server's MCP tools; undefined if it says that it has no MCP. Throws `WireFault` for a broken listing. */
export async function listTools(connection: Connection): Promise<ToolListing | undefined> {
  const request = { type: "mcp", data: { jsonrpc: "2.0", id: 1, method: "tools/list", params: {} } };
  const reply = await orFault(connection.request(request, "mcp"));
  if (reply instanceof WireFault) {
    if (reply.code === "UNKNOWN_TYPE") return undefined;
    throw reply;
  }
  const { error, result } = reply.data;
  const fix = 'Answer tools/list with {"result": {"tools": [{"name": …}]}}.';
  if (isObject(error)) {
    const hasNoMcp = error.code === INTERNAL_ERROR && error.message === "Environment does not support MCP";
    if (hasNoMcp || error.code === METHOD_NOT_FOUND) return undefined;
    throw new WireFault("refused", `tools/list was refused: ${showValue(error, 300)}`, { fix });
  }
  if (
    !isObject(result) ||
    !Array.isArray(result.tools) ||
    !result.tools.every((tool) => isObject(tool) && typeof tool.name === "string")
  ) {
    throw new WireFault("malformed", `tools/list did not give a list of named tools: ${showValue(reply.data, 300)}`, {
      fix,
    });
  }
  return { tools: result.tools, isPartial: Boolean(result.nextCursor) };
}
