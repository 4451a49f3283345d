import type { IncomingMessage } from "node:http";
import { EnvironmentError } from "../errors.js";
import { quote } from "../values.js";
import { empty, HttpError, json, type Route } from "./http.js";
import { answerRpcText, type McpCaller, PROTOCOL_VERSIONS } from "./mcp.js";
import type { Sessions } from "./sessions.js";

/** Standard clients are told from the reference's by the headers that they send after `initialize`. */
function callerOf({ headers }: IncomingMessage, sessions: Sessions): McpCaller {
  const { "mcp-session-id": id, "mcp-protocol-version": version } = headers;
  // Clients of later versions open with no session, and take a 400 as the sign to fall back on `initialize`.
  if (version !== undefined && !PROTOCOL_VERSIONS.includes(String(version))) {
    throw new HttpError(400, `MCP version ${quote(version)} is not one of ${PROTOCOL_VERSIONS.join(", ")}.`);
  }
  if (id === undefined) return { slot: undefined, standard: version !== undefined };
  const slot = sessions.find(id);
  if (!slot) throw new HttpError(404, "This MCP session is closed or expired. Send initialize again.");
  return { slot, standard: true };
}

/** MCP's Streamable HTTP transport, with plain JSON replies, and the reference's dialect on the same path. */
export const mcpRoutes = (sessions: Sessions): Route[] => [
  {
    method: "POST",
    path: "/mcp",
    summary: "One MCP request, as JSON-RPC 2.0",
    takes: { type: "object" },
    async answer(body, request) {
      const caller = callerOf(request, sessions);
      const reply = await answerRpcText(body, caller, sessions);
      return reply ? json(reply, 200, caller.slot && { "mcp-session-id": caller.slot.id }) : empty(202);
    },
  },
  {
    method: "DELETE",
    path: "/mcp",
    summary: "Ends the session that the Mcp-Session-Id header names",
    answer(_body, request) {
      const { slot } = callerOf(request, sessions);
      if (!slot) throw new HttpError(400, "Name the session to end in the Mcp-Session-Id header.");
      slot.hangUp?.(new EnvironmentError("SESSION_ERROR", "The session was ended over HTTP."));
      sessions.close(slot);
      return empty(200);
    },
  },
];
