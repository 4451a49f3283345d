import { EnvironmentError, messageOf } from "./errors.js";
import type { JsonSchema, Schema, SchemaIssue } from "./types.js";
import { after, isObject, type JsonObject, type MaybePromise, quote } from "./values.js";

/** One fault of a value, in the shape that the reference reports. */
export interface Fault {
  type: string;
  loc: (string | number)[];
  msg: string;
}

const FAULTS_IN_MESSAGE = 5;
const FAULTS_IN_DETAILS = 50;

/** Python clients show nothing but the message, so it names the faults too. */
export function invalid(subject: string, faults: Fault[]): EnvironmentError {
  const named = faults
    .slice(0, FAULTS_IN_MESSAGE)
    .map(({ loc, msg }) => (loc.length ? `${loc.join(".")}: ${msg}` : msg));
  if (faults.length > named.length) named.push(`and ${faults.length - named.length} more`);
  return new EnvironmentError("VALIDATION_ERROR", `Invalid ${subject}: ${named.join("; ")}`, {
    errors: faults.slice(0, FAULTS_IN_DETAILS),
  });
}

export const invalidField = (subject: string, key: string, expected: string, value: unknown): EnvironmentError =>
  invalid(subject, [
    {
      type: value === undefined ? "missing" : "value_error",
      loc: [key],
      msg: `expected ${expected}, got ${quote(value)}`,
    },
  ]);

export function expectObject(subject: string, value: unknown): JsonObject {
  if (isObject(value)) return value;
  throw invalid(subject, [{ type: "dict_type", loc: [], msg: `expected an object, got ${quote(value)}` }]);
}

export function refuseUnknownKeys(subject: string, value: JsonObject, known: readonly string[]): void {
  for (const key in value) {
    if (known.includes(key)) continue;
    const msg = `unknown key (${known.length ? `known: ${known.join(", ")}` : "none is taken"})`;
    throw invalid(subject, [{ type: "extra_forbidden", loc: [key.slice(0, 100)], msg }]);
  }
}

function faultOf(issue: SchemaIssue): Fault {
  const keys = (issue.path ?? []).map((segment) => (typeof segment === "object" ? segment.key : segment));
  return {
    type: "code" in issue && typeof issue.code === "string" ? issue.code : "value_error",
    loc: keys.map((key) => (typeof key === "number" ? key : String(key))),
    msg: issue.message,
  };
}

export const parse = (schema: Schema, subject: string, value: unknown): MaybePromise<unknown> =>
  after(schema["~standard"].validate(value), (result) => {
    if (result.issues) throw invalid(subject, result.issues.map(faultOf));
    return result.value;
  });

/** An author's schema for an object, with its JSON form. */
export interface Shape {
  readonly schema: Schema;
  readonly json: JsonSchema;
  /** The declared keys, when they are the only ones allowed. */
  readonly onlyKeys: readonly string[] | undefined;
  readonly declaresMetadata: boolean;
}

export const propertiesOf = (json: JsonSchema): JsonObject => (isObject(json.properties) ? json.properties : {});

/** Follows a reference at the root, which a schema with an id of its own has in place of its keywords. */
function withRootInlined(json: JsonSchema): JsonSchema {
  const { $ref, ...rest } = json;
  const name = typeof $ref === "string" ? /^#\/\$defs\/([^/]+)$/.exec($ref)?.[1] : undefined;
  const target = name && isObject(json.$defs) ? json.$defs[name] : undefined;
  return isObject(target) ? { ...target, ...rest } : json;
}

/** `side` is `input` for what callers send and `output` for what they receive. */
export function shapeOf(schema: Schema, place: string, side: "input" | "output"): Shape {
  const standard = (schema as Partial<Schema> | undefined)?.["~standard"];
  if (!standard?.jsonSchema) {
    throw new TypeError(
      `${place} must be a Standard Schema with JSON Schema support, such as z.object({…}) of zod 4.2+.`,
    );
  }
  let json: JsonSchema;
  try {
    json = withRootInlined(standard.jsonSchema[side]({ target: "draft-2020-12" }));
  } catch (cause) {
    throw new TypeError(`${place} has no JSON form: ${messageOf(cause)}. Use types that JSON can hold.`, { cause });
  }
  if (json.type !== undefined && json.type !== "object") {
    throw new TypeError(`${place} must describe an object, not ${json.type}. Wrap it, as in z.object({ value: … }).`);
  }
  // Only what we receive is ours to close: a schema of another library may let unnamed keys through on the way out.
  const closed =
    side === "input" &&
    isObject(json.properties) &&
    !json.additionalProperties &&
    !json.patternProperties &&
    !json.allOf;
  return {
    schema,
    json: closed ? { ...json, additionalProperties: false } : json,
    onlyKeys: closed ? Object.keys(propertiesOf(json)) : undefined,
    declaresMetadata: [json, json.anyOf, json.oneOf, json.allOf]
      .flat()
      .some((branch) => isObject(branch) && "metadata" in propertiesOf(branch)),
  };
}

/** A misspelt key is refused even where the schema would drop it, since the caller meant something by it. */
export function parseStrictly(shape: Shape, subject: string, value: JsonObject): MaybePromise<unknown> {
  if (shape.onlyKeys) refuseUnknownKeys(subject, value, shape.onlyKeys);
  return parse(shape.schema, subject, value);
}

/** Copies the fields that a shape names out of a private value, and nothing else. */
export function publicFields(shape: Shape | undefined, subject: string, value: unknown): MaybePromise<JsonObject> {
  if (!shape) return {};
  const fields = Object.keys(propertiesOf(shape.json)).map((key) => [key, (value as JsonObject | undefined)?.[key]]);
  return parse(shape.schema, subject, Object.fromEntries(fields)) as MaybePromise<JsonObject>;
}
