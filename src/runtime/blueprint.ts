import type { Definition, Environment } from "./definition.js";
import { publishedSchemas, type Shapes } from "./published-schemas.js";
import { buildRubric, type RubricTree } from "./rubrics.js";
import { propertiesOf, shapeOf } from "./schema.js";
import { Tasks } from "./tasks.js";
import { Toolbox } from "./tools.js";
import type { EnvironmentMetadata, EnvironmentSchemas, Schema } from "./types.js";
import { isObject, quote } from "./values.js";

type AnyDefinition = Definition<Schema, Schema, Schema, Schema, unknown, unknown, Record<string, Schema>>;

/** A checked definition, with all that can be worked out before the first session. */
export interface Blueprint {
  readonly name: string;
  readonly definition: AnyDefinition;
  readonly shapes: Shapes;
  readonly tools: Toolbox | undefined;
  readonly tasks: Tasks | undefined;
  readonly rubric: RubricTree | undefined;
  readonly metadata: EnvironmentMetadata;
  readonly schemas: Required<EnvironmentSchemas>;
}

const KEYS: Record<keyof AnyDefinition, true> = {
  name: true,
  description: true,
  version: true,
  author: true,
  documentationUrl: true,
  readme: true,
  action: true,
  observation: true,
  resetOptions: true,
  publicState: true,
  tasks: true,
  publicTask: true,
  maxSessions: true,
  stepTimeoutMs: true,
  reset: true,
  step: true,
  tools: true,
  rubric: true,
};

/** What the types say, for authors who write JavaScript. */
function checkKeys(definition: AnyDefinition): void {
  const unknown = Object.keys(definition).find((key) => !Object.hasOwn(KEYS, key));
  if (unknown)
    throw new TypeError(`The definition has an unknown key "${unknown}". It takes ${Object.keys(KEYS).join(", ")}.`);
  const { maxSessions = 1, stepTimeoutMs = 0 } = definition;
  if (!(maxSessions >= 1)) throw new TypeError(`maxSessions must be at least 1, not ${quote(maxSessions)}.`);
  if (!(stepTimeoutMs >= 0)) throw new TypeError(`stepTimeoutMs must be at least 0, not ${quote(stepTimeoutMs)}.`);
}

function checkParts({ name, action, observation, reset, step, tools }: AnyDefinition): void {
  if (typeof name !== "string" || name.trim() === "") throw new TypeError("An environment needs a name.");
  if (!step && Object.keys(tools ?? {}).length === 0) throw new TypeError(`${name} needs a step function, or tools.`);
  if (action && !step) throw new TypeError(`${name} has an action schema, so it needs a step function.`);
  if (step && !(action && observation)) {
    throw new TypeError(`${name} has a step function, so it needs an action schema and an observation schema.`);
  }
  if (observation && !reset) throw new TypeError(`${name} needs a reset function that gives the first observation.`);
}

function shapesOf(definition: AnyDefinition): Shapes {
  const shape = (key: keyof Shapes, side: "input" | "output", reserved: string[] = []) => {
    const schema = definition[key];
    if (schema === undefined) return undefined;
    const place = `The ${key} schema of ${definition.name}`;
    const result = shapeOf(schema, place, side);
    const taken = reserved.find((field) => field in propertiesOf(result.json));
    if (taken)
      throw new TypeError(`${place} has a field "${taken}", which the protocol has already. Remove or rename it.`);
    return result;
  };
  return {
    action: shape("action", "input"),
    observation: shape("observation", "output", ["reward", "done"]),
    resetOptions: shape("resetOptions", "input", [
      "seed",
      "episode_id",
      ...(definition.tasks ? ["split", "index"] : []),
    ]),
    publicState: shape("publicState", "output", ["episode_id", "step_count"]),
    publicTask: shape("publicTask", "output"),
  };
}

export function compile(definition: AnyDefinition): Blueprint {
  checkKeys(definition);
  checkParts(definition);
  const { name } = definition;
  const shapes = shapesOf(definition);
  const toolNames = Object.keys(definition.tools ?? {});
  const tasks = definition.tasks && new Tasks(definition.tasks, shapes.publicTask);
  return {
    name,
    definition,
    shapes,
    tools: toolNames.length > 0 ? new Toolbox(definition.tools ?? {}) : undefined,
    tasks,
    rubric: definition.rubric && buildRubric(definition.rubric as Parameters<typeof buildRubric>[0]),
    metadata: {
      name,
      description: definition.description ?? `${name} environment`,
      version: definition.version ?? "1.0.0",
      author: definition.author ?? null,
      documentation_url: definition.documentationUrl ?? null,
      readme_content: definition.readme ?? null,
    },
    schemas: publishedSchemas(shapes, toolNames, tasks?.splits ?? []),
  };
}

/** The environment without the tools that are tied to the other mode. */
export function inMode(blueprint: Blueprint, mode: "simulation" | "production"): Blueprint {
  const tools = Object.entries(blueprint.definition.tools ?? {});
  const offered = tools.filter(([, tool]) => (tool.mode ?? mode) === mode);
  if (offered.length === tools.length) return blueprint;
  if (offered.length === 0 && !blueprint.definition.step) {
    throw new TypeError(`${blueprint.name} has no step function, and no tool for ${mode} mode.`);
  }
  return compile({ ...blueprint.definition, tools: Object.fromEntries(offered) });
}

export function blueprintOf(environment: Environment): Blueprint {
  if (isObject(environment) && "definition" in environment) return environment as unknown as Blueprint;
  throw new TypeError(`Expected what defineEnvironment returns, got ${quote(environment)}.`);
}
