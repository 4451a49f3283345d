import type { JsonObject } from "../../support/json.js";
import { objectsIn, tableAt, valueAt } from "../../support/json.js";
import { alternativesOf, inlined, propertiesOf, requiredOf } from "../actions/schema.js";

/** One route of a server, as far as its OpenAPI document describes it. */
export interface Route {
  /** It may hold `{name}`. */
  path: string;
  /** What it takes in its path or query string, with their schemas. */
  parameters: Record<string, JsonObject>;
  /** The keys of its body, with their schemas; undefined if they are not described. */
  body: Record<string, JsonObject> | undefined;
  /** The parameters and keys that it cannot do without. */
  required: string[];
}

/** How a server with no `/ws` is played. */
export interface HttpApi {
  reset: Route;
  step: Route;
  state: Route;
  /** Whether the action is the body, goes under `action`, or is the query. Undefined until the server has accepted one. */
  wrapping: "bare" | "wrapped" | "both" | "query" | undefined;
  actionSchema: JsonObject | undefined;
  /** The reset reads from the query string what its description does not name. */
  readsQuery: boolean;
  /** Options without which the reset is refused. */
  resetDefaults: JsonObject;
}

/** The names under which servers hand out a session, and ask for it again. */
export const SESSION_KEY = /^(session|episode|env)_?id$/i;

/** All that a route is described as taking. */
export const inputsOf = ({ parameters, body }: Route): Record<string, JsonObject> => ({ ...parameters, ...body });

const tableOfSchemas = (schema: JsonObject): Record<string, JsonObject> =>
  Object.fromEntries(Object.entries(propertiesOf(schema)).map(([key, field]) => [key, tableAt(field)]));

interface Operation {
  route: Route;
  /** Of the body, if its keys are described. */
  schema?: JsonObject | undefined;
  hasBody?: boolean;
}

function operationAt(document: JsonObject, method: string, name: string, endpoints: JsonObject): Operation {
  const [path] = Object.keys(tableAt(document, "paths"))
    .filter((path) => path.replace(/\/\{\w+\}/g, "").endsWith(`/${name}`) && valueAt(document, ["paths", path, method]))
    .sort((a, b) => Number(b === endpoints[name]) - Number(a === endpoints[name]) || a.length - b.length);
  if (path === undefined) return { route: { path: `/${name}`, parameters: {}, body: undefined, required: [] } };
  const operation = inlined(tableAt(document, "paths", path, method), document);
  const parameters = objectsIn(operation.parameters).filter((one) => one.in === "query" || one.in === "path");
  const shapes = alternativesOf(tableAt(operation, "requestBody", "content", "application/json", "schema"));
  const objects = shapes.filter((shape) => shape.properties);
  const schema = objects.length > 1 ? { anyOf: objects } : objects[0];
  return {
    schema,
    hasBody: "requestBody" in operation,
    route: {
      path,
      parameters: Object.fromEntries(parameters.map(({ name, schema }) => [String(name), tableAt(schema)])),
      body: schema && Object.assign({}, ...objects.map(tableOfSchemas)),
      required: [
        ...parameters.filter((one) => one.required).map(({ name }) => String(name)),
        ...requiredOf(schema ?? {}),
      ],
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

/** A step with no body takes its action in the parameters that do not say whose episode it is. */
function actionInQuery(step: Route, reset: Route): JsonObject | undefined {
  const isOwn = (key: string): boolean => !SESSION_KEY.test(key) && !(key in inputsOf(reset));
  const own = Object.entries(step.parameters).filter(([key]) => isOwn(key));
  if (own.length === 0) return undefined;
  return { type: "object", properties: Object.fromEntries(own), required: step.required.filter(isOwn) };
}

/**
 * Reads the routes from `/openapi.json`. What that leaves open is assumed to be as in the reference. Of routes that end
 * alike, the one in a manifest's `endpoints` is taken, or else the shortest.
 */
export function httpApiOf(openapi: unknown, endpoints: JsonObject = {}): HttpApi {
  const document = tableAt(openapi);
  const { route: step, schema, hasBody } = operationAt(document, "post", "step", endpoints);
  const { route: reset } = operationAt(document, "post", "reset", endpoints);
  const inQuery = hasBody ? undefined : actionInQuery(step, reset);
  const inner = step.body?.action;
  const isWrapped = inner !== undefined && holdsObject(inner);
  return {
    reset,
    step,
    state: operationAt(document, "get", "state", endpoints).route,
    wrapping: inQuery ? "query" : schema && (isWrapped ? "wrapped" : "bare"),
    actionSchema: inQuery ?? (isWrapped ? inner : schema && withoutSessionKeys(schema)),
    readsQuery: false,
    resetDefaults: {},
  };
}
