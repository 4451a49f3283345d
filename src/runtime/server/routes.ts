import type { IncomingMessage } from "node:http";
import { pageReply } from "../page/page.js";
import { movedTo } from "../published-schemas.js";
import { invalidField } from "../schema.js";
import { attempt, isObject, type JsonObject } from "../values.js";
import { checkOrigin, checkToken } from "./access.js";
import { empty, HttpError, inBody, json, parseBody, type Reply, type Route, readBody, targetOf } from "./http.js";
import { mcpRoutes } from "./mcp-routes.js";
import type { Sessions } from "./sessions.js";
import { taskRoutes } from "./task-routes.js";

const STATELESS = "Plain HTTP keeps no state: each request has a new episode. Play whole episodes over the /ws socket.";

/** `timeout_s` can shorten the server's limit, and never lengthen it. */
function parseStep(body: string, serverLimitMs: number): { action: JsonObject; limitMs: number } {
  const { action, timeout_s: seconds } = parseBody(body);
  if (!isObject(action)) throw invalidField("request", "action", 'an object, as in {"action": {…}}', action);
  if (seconds == null) return { action, limitMs: serverLimitMs };
  if (typeof seconds !== "number" || seconds <= 0)
    throw invalidField("request", "timeout_s", "a number above 0", seconds);
  return { action, limitMs: Math.min(seconds * 1000, serverLimitMs || Number.POSITIVE_INFINITY) };
}

function episodeRoutes(sessions: Sessions): Route[] {
  const reply = (value: unknown): Reply => json(value, 200, { "openenv-note": STATELESS });
  return [
    {
      method: "POST",
      path: "/reset",
      summary: `The first observation of an episode. ${STATELESS}`,
      takes: { $ref: "#/components/schemas/reset" },
      answer: (body) => sessions.throwaway((session) => session.reset(parseBody(body))).then(reply, inBody),
    },
    {
      method: "POST",
      path: "/step",
      summary: `The first step of an episode. ${STATELESS}`,
      takes: {
        type: "object",
        properties: {
          action: { $ref: "#/components/schemas/action" },
          timeout_s: { type: "number", exclusiveMinimum: 0 },
        },
        required: ["action"],
      },
      async answer(body) {
        const { action, limitMs } = await attempt(() => parseStep(body, sessions.settings.stepTimeoutMs), inBody);
        return reply(await sessions.throwaway((session) => session.step(action, limitMs)));
      },
    },
    {
      method: "GET",
      path: "/state",
      summary: `The state before any step. ${STATELESS}`,
      answer: () => sessions.throwaway((session) => session.state()).then(reply),
    },
  ];
}

function openApiDocument({ blueprint: { metadata, schemas } }: Sessions, routes: Route[]): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const { method, path, summary, takes } of routes) {
    if (!summary) continue;
    const requestBody = takes && { content: { "application/json": { schema: takes } } };
    const operation = { summary, requestBody, responses: { 200: { description: "Success" } } };
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation };
  }
  const components = Object.entries(schemas).map(([key, schema]) => [
    key,
    movedTo(`/components/schemas/${key}`, schema),
  ]);
  return {
    openapi: "3.1.0",
    // The version is that of the OpenEnv HTTP protocol, which validators read from here.
    info: { title: metadata.name, description: metadata.description, version: "1.0.0" },
    paths,
    components: { schemas: Object.fromEntries(components) },
  };
}

function allRoutes(sessions: Sessions): Route[] {
  const { metadata, schemas } = sessions.blueprint;
  const routes: Route[] = [
    {
      method: "GET",
      path: "/health",
      summary: "Whether it is up",
      open: true,
      answer: () => json({ status: "healthy" }),
    },
    { method: "GET", path: "/metadata", summary: "Its name and description", answer: () => json(metadata) },
    { method: "GET", path: "/schema", summary: "The JSON Schemas of its messages", answer: () => json(schemas) },
    { method: "GET", path: "/openapi.json", answer: () => json(openApiDocument(sessions, routes)) },
    ...(sessions.settings.page ? ["/", "/web"] : []).map(
      (path): Route => ({ method: "GET", path, open: true, answer: pageReply }),
    ),
    ...["/docs", "/redoc"].map(
      (path): Route => ({ method: "GET", path, answer: () => empty(307, { location: "/openapi.json" }) }),
    ),
    ...(sessions.settings.mode === "simulation" ? episodeRoutes(sessions) : []),
    ...mcpRoutes(sessions),
    ...taskRoutes(sessions.blueprint),
  ];
  return routes;
}

/** The task API takes the environment's name in any case, and percent-encoded. */
function comparable(path: string): string {
  try {
    return decodeURIComponent(path).toLowerCase();
  } catch {
    return path;
  }
}

export function createRouter(sessions: Sessions): (request: IncomingMessage) => Promise<Reply> {
  const { settings } = sessions;
  const routes = allRoutes(sessions).map((route) => ({ ...route, path: comparable(route.path) }));
  return async (request) => {
    const path = comparable(targetOf(request).path);
    const method = request.method === "HEAD" ? "GET" : request.method;
    const candidates = routes.filter((route) => route.path === path);
    const route = candidates.find((candidate) => candidate.method === method);
    if (!route?.open) {
      checkOrigin(request, settings);
      checkToken(request, settings);
    }
    if (path === "/ws") throw new HttpError(426, "This is a WebSocket endpoint.", { upgrade: "websocket" });
    if (candidates.length === 0) throw new HttpError(404, "Not Found");
    if (!route) {
      throw new HttpError(405, "Method Not Allowed", { allow: candidates.map(({ method }) => method).join(", ") });
    }
    return route.answer(method === "POST" ? await readBody(request, settings.maxMessageBytes) : "", request);
  };
}
