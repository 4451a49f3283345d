import type { Package } from "../../package/package.js";
import type { JsonObject } from "../../support/json.js";
import { isObject, objectsIn, tableAt } from "../../support/json.js";
import { retry } from "../../support/retry.js";
import { alternativesOf } from "../actions/schema.js";
import { withoutIds } from "../noise.js";
import { HttpSession } from "../session/http.js";
import type { HttpApi } from "../session/http-api.js";
import { httpApiOf, inputsOf } from "../session/http-api.js";
import type { Session, ToolListing } from "../session/session.js";
import { SocketSession } from "../session/ws.js";
import { isFull, isRefusal, orFault, WireFault } from "../wire/fault.js";
import type { WireOptions } from "../wire/http.js";
import { requestHttp, requestJson } from "../wire/http.js";
import type { Description } from "./target.js";
import { taskOptions } from "./task-options.js";

const SCHEMA_FIX = 'Serve GET /schema with the JSON Schemas under "action", "observation" and "state".';
const SOCKET_FIX =
  "Trainers play episodes over /ws. Serve it with the reference's create_app (uvicorn needs the websockets package), or add that route.";

/** A server has no reason to think long about these. */
const DOCUMENT_TIMEOUT_MS = 30_000;

async function readSchemas(url: string, wire: WireOptions): Promise<{ schema: JsonObject; fault?: WireFault }> {
  const schema = await orFault(requestJson(url, "/schema", wire));
  if (schema instanceof WireFault) return { schema: {}, fault: schema.with(schema.message, { fix: SCHEMA_FIX }) };
  if (isObject(schema) && "observation" in schema) return { schema };
  const fault = new WireFault("malformed", 'The answer to GET /schema has no "observation".', { fix: SCHEMA_FIX });
  return { schema: tableAt(schema), fault };
}

async function healthFault(url: string, wire: WireOptions): Promise<WireFault | undefined> {
  const reply = await orFault(requestHttp(url, "/health", wire));
  if (reply instanceof WireFault || reply.status === 200) return undefined;
  const fix = 'Serve GET /health with status 200 and {"status": "healthy"}.';
  return new WireFault("status", `The server is alive, but answers GET /health with ${reply.status}.`, { fix });
}

/** Why `/ws` cannot be played; undefined if it can. A server that is not the reference's may speak its own dialect there. */
async function socketFault(url: string, wire: WireOptions, isInDoubt: boolean): Promise<WireFault | undefined> {
  const session = await orFault(SocketSession.open(url, wire));
  if (session instanceof WireFault) return session;
  await using _ = session;
  const reply = isInDoubt ? await orFault(session.reset({})) : undefined;
  return reply instanceof WireFault && reply.kind === "malformed" ? reply : undefined;
}

/** Whether one seed gives one observation, and another a different one. */
async function obeysSeed(url: string, wire: WireOptions, api: HttpApi): Promise<boolean> {
  await using session = new HttpSession(url, api, wire);
  const seen: string[] = [];
  for (const seed of [1, 1, 1, 2, 3, 4]) {
    const reply = await orFault(session.reset({ seed }));
    if (reply instanceof WireFault) return false;
    seen.push(withoutIds(JSON.stringify(reply.data.observation)));
  }
  return new Set(seen.slice(0, 3)).size === 1 && new Set(seen).size > 1;
}

/** What is wrong with a reset that is given no options. One that fails only now and then needs none. */
async function resetFault(url: string, wire: WireOptions, api: HttpApi): Promise<WireFault | undefined> {
  await using session = new HttpSession(url, api, wire);
  for (let tries = 1; ; tries++) {
    const reply = await orFault(session.reset({}));
    if (!(reply instanceof WireFault)) return undefined;
    if (reply.code !== "HTTP 500" || tries === 4) return reply;
  }
}

/** For a reset that must be told its task: the first that it takes, of those that the server and the package name. */
async function withDefaultTask(
  url: string,
  wire: WireOptions,
  api: HttpApi,
  pkg?: Package,
): Promise<HttpApi | undefined> {
  const served = await orFault(requestJson(url, "/tasks", wire));
  for (const { key, values } of taskOptions(api, served instanceof WireFault ? undefined : served, pkg)) {
    const guess = { ...api, resetDefaults: { ...api.resetDefaults, [key]: values[0] } };
    const fault = await resetFault(url, wire, guess);
    if (!fault) return guess;
    if (!isRefusal(fault)) break;
  }
  return undefined;
}

/** Undefined if the server has no HTTP routes to play either. */
async function findHttpApi(
  url: string,
  wire: WireOptions,
  described: HttpApi,
  pkg?: Package,
): Promise<HttpApi | undefined> {
  const bare = { ...described, resetDefaults: described.reset.required.includes("seed") ? { seed: 0 } : {} };
  const fault = await resetFault(url, wire, bare);
  const found = isRefusal(fault) ? await withDefaultTask(url, wire, bare, pkg) : undefined;
  if (!found && ["HTTP 404", "HTTP 405", "HTTP 501"].includes(String(fault?.code))) return undefined;
  const api = found ?? bare;
  if ("seed" in inputsOf(api.reset) || (await obeysSeed(url, wire, api))) return api;
  const byQuery = { ...api, readsQuery: true };
  return (await obeysSeed(url, wire, byQuery)) ? byQuery : api;
}

/** A server that takes any object may leave it to the manifest to say which. */
function actionSchemaOf({ actionSchema }: HttpApi, pkg: Package | undefined): JsonObject | undefined {
  const stated = tableAt(pkg?.document?.action_space ?? tableAt(pkg?.document?.environment).action_space);
  const isOpen = !alternativesOf(actionSchema ?? {}).some((shape) => shape.properties);
  return isOpen && isObject(stated.properties) ? { ...stated, type: "object" } : actionSchema;
}

/** By either of the two ways to list them. What is wrong with a listing is for a check to say. */
async function listTools(url: string, wire: WireOptions): Promise<ToolListing["tools"]> {
  const inSession = <T>(work: (session: Session) => Promise<T>): Promise<T | undefined> =>
    retry(
      async () => {
        await using session = await SocketSession.open(url, wire);
        return await work(session);
      },
      { shouldRetry: (error, failures) => isFull(error) && failures < 10, firstPauseMs: 10, longestPauseMs: 1000 },
    ).catch((error) => (error instanceof WireFault ? undefined : Promise.reject(error)));
  const listed = (await inSession((session) => session.tools()))?.tools;
  if (listed?.length) return listed;
  const reply = await inSession((session) => session.reset({}).then(() => session.step({ type: "list_tools" })));
  return objectsIn(tableAt(reply?.data.observation).tools).filter(
    (tool): tool is ToolListing["tools"][number] => typeof tool.name === "string",
  );
}

/** Learns how a server is played. Throws `WireFault` if there is no way. */
export async function describeServer(url: string, wire: WireOptions, pkg?: Package): Promise<Description> {
  const quick = { ...wire, timeoutMs: Math.min(wire.timeoutMs, DOCUMENT_TIMEOUT_MS) };
  const document = (path: string): Promise<JsonObject> =>
    orFault(requestJson(url, path, quick)).then((reply) => (reply instanceof WireFault ? {} : tableAt(reply)));
  const { schema, fault } = await readSchemas(url, quick);
  const health = await healthFault(url, quick);
  const metadata = await document("/metadata");
  const socket = await socketFault(url, wire, fault !== undefined);
  if (socket?.kind === "timeout") throw socket;
  const api =
    socket || fault ? httpApiOf(await document("/openapi.json"), tableAt(pkg?.document?.endpoints)) : undefined;
  const known = { schema: { ...schema, action: schema.action ?? (api && actionSchemaOf(api, pkg)) }, metadata };
  if (socket && api) {
    const http = await findHttpApi(url, wire, api, pkg);
    if (!http) {
      const fix = "Serve the environment's reset, step and state on /ws.";
      throw socket.with(`${socket.message} It has no POST /reset either.`, { fix });
    }
    const message = `The server is alive but HTTP-only: it answers POST /reset. ${socket.message}`;
    const lacks = { socket: socket.with(message, { fix: SOCKET_FIX }), schema: fault, health };
    return { ...known, protocol: "http", tools: [], http, lacks };
  }
  const mayHaveTools =
    /tool/.test(JSON.stringify(known.schema.action ?? "tool")) || pkg?.manifest.capabilities.declared_tools?.length;
  return {
    ...known,
    protocol: "ws",
    tools: mayHaveTools ? await listTools(url, wire) : [],
    lacks: { schema: fault, health },
  };
}
