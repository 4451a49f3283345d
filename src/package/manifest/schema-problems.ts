import type { ErrorObject, ValidateFunction } from "ajv";
import { pointerKeys, showValue, valueAt } from "../../support/json.js";
import { closestWord } from "../../support/spelling.js";
import { plural } from "../../support/text.js";
import { childSchema, type Schema } from "./schemas.js";

/** A fault at one field of a document, before it has a place in a file. */
export interface FieldProblem {
  /** Default: `manifest.bad_value`. */
  code?: string;
  path: string[];
  message: string;
  fix?: string | undefined;
  /** The key is at fault, not its value. */
  onKey?: boolean;
  /** The key that an unknown one was probably meant to be. */
  meant?: string | undefined;
}

const TYPE_NAMES: Record<string, string> = {
  object: "a mapping",
  array: "a list",
  string: "text",
  number: "a finite number",
  integer: "a whole number",
  boolean: "true or false",
};

const meaningOf = (schema: Schema | undefined): string =>
  schema?.description
    ? ` (${schema.description.replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase()).replace(/\.$/, "")})`
    : "";

function describe({ keyword, params, instancePath, message }: ErrorObject, data: unknown, root: Schema): FieldProblem {
  const path = pointerKeys(instancePath);
  const schema = path.reduce<Schema | undefined>(childSchema, root);
  const value = valueAt(data, path);
  const correctIt = `Correct \`${path.findLast((key) => !/^\d+$/.test(key)) ?? "it"}\`${meaningOf(schema)}.`;
  const mustBe = (what: string, fix = correctIt): FieldProblem => ({
    path,
    message: `must be ${what}, not ${showValue(value, 60)}`,
    fix,
  });
  switch (keyword) {
    case "required": {
      const missing = childSchema(schema, params.missingProperty);
      const keys = (missing as { required?: string[] } | undefined)?.required?.join(", ");
      const fix = `Add \`${params.missingProperty}\`${keys ? `, with ${keys}` : meaningOf(missing)}.`;
      return {
        code: "manifest.missing_key",
        path: [...path, params.missingProperty],
        message: "is required",
        fix,
        onKey: true,
      };
    }
    case "additionalProperties": {
      const known = Object.keys(schema?.properties ?? {});
      const meant = closestWord(params.additionalProperty, known);
      return {
        code: "manifest.unknown_key",
        meant,
        path: [...path, params.additionalProperty],
        message: `is not a known key${meant ? `; did you mean \`${meant}\`?` : ""}`,
        fix: meant ? `Rename it to \`${meant}\`.` : `Remove it. The keys here are ${known.join(", ")}.`,
        onKey: true,
      };
    }
    case "enum": {
      const meant = closestWord(String(value), params.allowedValues);
      return mustBe(
        params.allowedValues.map((allowed: string) => `"${allowed}"`).join(" or "),
        meant && `Write \`${meant}\`.`,
      );
    }
    case "type":
      return mustBe(TYPE_NAMES[[params.type].flat()[0]] ?? params.type);
    case "minimum":
      return mustBe(`${params.limit} or more`);
    case "maximum":
      return mustBe(`${params.limit} or less`);
    case "exclusiveMinimum":
      return mustBe(`above ${params.limit}`);
    case "minLength":
      return { path, message: "must not be empty", fix: correctIt };
    case "maxLength":
      return mustBe(`at most ${params.limit} characters long`);
    case "minItems":
    case "maxItems": {
      const bound = `${keyword === "minItems" ? "at least" : "at most"} ${plural(params.limit, "item")}`;
      return { path, message: `must hold ${bound}, not ${(value as unknown[]).length}`, fix: correctIt };
    }
    case "false schema":
      return { path, message: "is not allowed here", fix: "Remove it.", onKey: true };
    default:
      return { path, message: message ?? "is not valid", fix: correctIt };
  }
}

/** Checks `data`, filling in its defaults, and words each fault once. */
export function schemaProblems(validator: ValidateFunction, schema: Schema, data: unknown): FieldProblem[] {
  if (validator(data)) return [];
  const byField = new Map<string, FieldProblem>();
  for (const error of (validator.errors ?? []).slice(0, 200)) {
    const problem = describe(error, data, schema);
    byField.set(problem.path.join("\0"), problem);
  }
  const problems = [...byField.values()];
  // A misspelt key is one fault, although it also leaves a required key missing.
  const isMisspelt = ({ path }: FieldProblem): boolean =>
    problems.some(
      (other) => other.meant === path.at(-1) && other.path.slice(0, -1).join() === path.slice(0, -1).join(),
    );
  return problems.filter((problem) => !(problem.code === "manifest.missing_key" && isMisspelt(problem)));
}
