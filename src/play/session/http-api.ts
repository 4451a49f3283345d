import type { JsonObject } from "../../support/json.js";
import { isObject, objectsIn, tableAt, valueAt } from "../../support/json.js";
import { alternativesOf, inlined, propertiesOf, requiredOf } from "../actions/schema.js";

/** One route of a server, as far as its OpenAPI document describes it. */
export interface Route {
  /** It may hold `{name}`. */
  path: string;
  query: Record<string, JsonObject>;
  /** The keys of its body, with their schemas; undefined if they are not described. */
  body: Record<string, JsonObject> | undefined;
}

/** How a server with no `/ws` is played. */
export interface HttpApi {
  reset: Route;
  step: Route;
  state: Route;
  /** Whether the action goes under `action`. Undefined until the server has accepted one. */
  wrapping: "bare" | "wrapped" | "both" | undefined;
  actionSchema: JsonObject | undefined;
  /** The reset reads from the query string what its description does not name. */
  readsQuery: boolean;
}

/** The names under which servers hand out a session, and ask for it again. */
export const SESSION_KEY = /^(session|episode|env)_?id$/i;

const tableOfSchemas = (schema: JsonObject): Record<string, JsonObject> =>
  Object.fromEntries(Object.entries(propertiesOf(schema)).map(([key, field]) => [key, tableAt(field)]));

function operationAt(document: JsonObject, method: string, name: string): { route: Route; schema?: JsonObject } {
  const [path] = Object.keys(tableAt(document, "paths"))
    .filter((path) => path.replace(/\/\{\w+\}/g, "").endsWith(`/${name}`) && valueAt(document, ["paths", path, method]))
    .sort((a, b) => a.length - b.length);
  if (path === undefined) return { route: { path: `/${name}`, query: {}, body: undefined } };
  const operation = inlined(tableAt(document, "paths", path, method), document);
  const query = objectsIn(operation.parameters).filter((parameter) => parameter.in === "query");
  const shapes = alternativesOf(tableAt(operation, "requestBody", "content", "application/json", "schema"));
  const objects = shapes.filter((shape) => shape.properties);
  const schema = objects.length > 1 ? { anyOf: objects } : objects[0];
  return {
    schema,
    route: {
      path,
      query: Object.fromEntries(query.map((parameter) => [String(parameter.name), tableAt(parameter.schema)])),
      body: schema && Object.assign({}, ...objects.map(tableOfSchemas)),
    },
  };
}

/** A field `action` that holds text or a number is part of the action. One that holds an object is the action. */
const holdsObject = (field: JsonObject): boolean =>
  alternativesOf(field).some((shape) => shape.type === "object" || shape.properties || !(shape.type || shape.enum));

function withoutSessionKeys(schema: JsonObject): JsonObject {
  if (!schema.properties) return schema;
  return {
    ...schema,
    properties: Object.fromEntries(Object.entries(propertiesOf(schema)).filter(([key]) => !SESSION_KEY.test(key))),
    required: requiredOf(schema).filter((key) => !SESSION_KEY.test(key)),
  };
}

/** Reads the routes from `/openapi.json`. What that leaves open is assumed to be as in the reference. */
export function httpApiOf(openapi: unknown): HttpApi {
  const document = tableAt(openapi);
  const { route: step, schema } = operationAt(document, "post", "step");
  const inner = step.body?.action;
  const isWrapped = inner !== undefined && holdsObject(inner);
  return {
    reset: operationAt(document, "post", "reset").route,
    step,
    state: operationAt(document, "get", "state").route,
    wrapping: schema && (isWrapped ? "wrapped" : "bare"),
    actionSchema: isWrapped ? inner : schema && withoutSessionKeys(schema),
    readsQuery: false,
  };
}

/** The keys that hold the reward, where a server sends it with its parts, the likeliest first. */
const REWARD_KEYS = [/^(reward|value)$/i, /^total/i, /^(step_)?(score|reward)$/i, /score|reward/i, /./];

function rewardIn(value: unknown): unknown {
  if (!isObject(value)) return value;
  const numbers = Object.entries(value).filter(([, part]) => typeof part === "number");
  return REWARD_KEYS.flatMap((pattern) => numbers.find(([key]) => pattern.test(key))?.[1] ?? [])[0] ?? value;
}

/** A reply to a reset or a step, as `/ws` would have given it. */
export function resultOf(reply: unknown): JsonObject {
  const result = partsOf(reply);
  return isObject(result.observation) ? result : { ...result, observation: { value: result.observation } };
}

function partsOf(reply: unknown): JsonObject {
  if (Array.isArray(reply) && reply.length >= 3) {
    const [observation, reward, ...rest] = reply;
    return { observation, reward: rewardIn(reward), done: rest.includes(true), info: rest.find(isObject) };
  }
  if (!isObject(reply)) return { observation: reply, reward: null, done: false };
  const { reward = null, done, terminated, truncated, ...rest } = reply;
  const { obs, ...others } = rest;
  return {
    ...("observation" in rest ? rest : "obs" in rest ? { observation: obs, ...others } : { observation: rest }),
    reward: rewardIn(reward),
    done: done ?? Boolean(terminated || truncated),
  };
}
