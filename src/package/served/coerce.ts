import { childSchema, type Schema } from "../manifest/schemas.js";
import type { YamlValue } from "../manifest/yaml.js";

const NUMERAL = /^[+-]?(\d+(_\d+)*\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const TRUE = /^(true|t|yes|y|on|1)$/i;
const FALSE = /^(false|f|no|n|off|0)$/i;

/**
 * A YAML value as its schema wants it, where the meaning is plain: `"1024"` for a number, `"yes"` for a boolean,
 * `1.0` for text. Anything else is left for the schema to refuse. `onUnquoted` hears of text that YAML took for
 * something else.
 */
export function coerce(
  node: YamlValue,
  schema: Schema | undefined,
  path: string[],
  onUnquoted: (path: string[]) => void,
): unknown {
  const { value, source, children } = node;
  if (!schema || value === null) return value;
  if (children) {
    const entries = [...children].map(
      ([key, child]) => [key, coerce(child, childSchema(schema, key), [...path, key], onUnquoted)] as const,
    );
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  switch ([schema.type].flat()[0]) {
    case "string":
      if (typeof value !== "string") onUnquoted(path);
      return source ?? value;
    case "number":
    case "integer":
      if (typeof value === "string") return NUMERAL.test(value.trim()) ? Number(value.replaceAll("_", "")) : value;
      return typeof value === "boolean" ? Number(value) : value;
    case "boolean":
      // As in the reference, this one is never guessed: it decides whether the package is run.
      if (path.at(-1) === "requires_credentials") return value;
      return TRUE.test(String(value)) || (FALSE.test(String(value)) ? false : value);
    default:
      return value;
  }
}
