import { propertiesOf, type Shape } from "./schema.js";
import type { EnvironmentSchemas, JsonSchema } from "./types.js";
import { isObject, type JsonObject } from "./values.js";

export interface Shapes {
  action?: Shape | undefined;
  observation?: Shape | undefined;
  resetOptions?: Shape | undefined;
  publicState?: Shape | undefined;
  publicTask?: Shape | undefined;
}

const DIALECT = "https://json-schema.org/draft/2020-12/schema";
const COMBINERS = ["anyOf", "oneOf", "allOf"];
const METADATA = { metadata: { type: "object" } };
const ENVELOPE = { reward: { type: ["number", "null"] }, done: { type: "boolean" }, ...METADATA };
const STATE = { episode_id: { type: ["string", "null"] }, step_count: { type: "integer", minimum: 0 } };
const RESET = { seed: { type: "integer", minimum: 0 }, episode_id: { type: "string", maxLength: 255 } };

export const closedObject = (properties: JsonObject, required = Object.keys(properties)): JsonSchema => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

const TOOL_OBSERVATIONS = [
  closedObject({
    tool_name: { type: "string" },
    result: { type: ["object", "null"] },
    error: { anyOf: [closedObject({ error_type: { type: "string" }, message: { type: "string" } }), { type: "null" }] },
  }),
  closedObject({
    tools: {
      type: "array",
      items: closedObject({
        name: { type: "string" },
        description: { type: "string" },
        input_schema: { type: "object" },
      }),
    },
  }),
];

const toolActions = (names: string[]): JsonSchema[] => [
  closedObject(
    { type: { const: "call_tool" }, tool_name: { type: "string", enum: names }, arguments: { type: "object" } },
    ["type", "tool_name"],
  ),
  closedObject({ type: { const: "list_tools" } }),
];

/** Lets every object that a schema describes at its top level hold these keys too. */
function allowing(extra: JsonObject, json: JsonSchema, definitions = json.$defs): JsonSchema {
  if (typeof json.$ref === "string" && isObject(definitions)) {
    const { $ref, ...rest } = json;
    const target = definitions[$ref.replace("#/$defs/", "")];
    if (isObject(target)) return allowing(extra, { ...target, ...rest }, definitions);
  }
  const result = { ...json };
  for (const combiner of COMBINERS) {
    const branches = json[combiner];
    if (Array.isArray(branches)) result[combiner] = branches.map((branch) => allowing(extra, branch, definitions));
  }
  if (json.type !== "object") return result;
  const own = propertiesOf(json);
  result.properties = { ...own, ...extra, ...own };
  if (json.propertyNames) result.propertyNames = { anyOf: [json.propertyNames, { enum: Object.keys(extra) }] };
  return result;
}

/** The schema as it must read once it sits at `pointer` inside another document. */
export function movedTo(pointer: string, { $schema: _dialect, ...json }: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(json), (key, value) =>
    key === "$ref" && typeof value === "string" && value.startsWith("#") ? `#${pointer}${value.slice(1)}` : value,
  );
}

const either = (branches: JsonSchema[]): JsonSchema =>
  branches.length === 1
    ? (branches[0] as JsonSchema)
    : { $schema: DIALECT, type: "object", anyOf: branches.map((branch, index) => movedTo(`/anyOf/${index}`, branch)) };

/** What `GET /schema` answers. Validators merge `reward` and `done` into an observation before they check it. */
export function publishedSchemas(shapes: Shapes, tools: string[], splits: string[]): Required<EnvironmentSchemas> {
  const hasTools = tools.length > 0;
  const observation = shapes.observation?.json ?? closedObject({});
  const actions = [...(shapes.action ? [shapes.action.json] : []), ...(hasTools ? toolActions(tools) : [])];
  const observations = [observation, ...(hasTools ? TOOL_OBSERVATIONS : [])];
  const coordinates = splits.length
    ? { split: { type: "string", enum: splits }, index: { type: "integer", minimum: 0 } }
    : {};
  return {
    action: either(actions.map((json) => allowing(METADATA, json))),
    observation: either(observations.map((json) => allowing(ENVELOPE, json))),
    reset_observation: allowing(ENVELOPE, observation),
    state: allowing(STATE, shapes.publicState?.json ?? closedObject({})),
    reset: allowing({ ...RESET, ...coordinates }, shapes.resetOptions?.json ?? { type: "object" }),
  };
}
