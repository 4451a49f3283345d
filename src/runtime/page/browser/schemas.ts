import { type Fields, isObject } from "./values.js";

/** The parts of a JSON Schema that forms are made from. */
export interface Schema {
  $ref?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  title?: string;
  description?: string;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: unknown;
  required?: string[];
  nullable?: boolean;
}

const MAX_HOPS = 16;

/** Follows references, and looks past "or null". */
export function simplified(schema: Schema, root: Schema, hops = 0): Schema {
  if (typeof schema !== "object" || hops > MAX_HOPS) return {};
  const { $ref, anyOf, ...rest } = schema;
  if ($ref) {
    const [, ...keys] = $ref.split("/");
    const target = keys.reduce<unknown>((parent, key) => (parent as Fields | undefined)?.[key], root);
    return simplified({ ...(isObject(target) && target), ...rest }, root, hops + 1);
  }
  const [only, other] = anyOf?.filter(({ type }) => type !== "null") ?? [];
  if (only && !other) return { ...simplified(only, root, hops + 1), ...rest, nullable: true };
  const types = Array.isArray(schema.type) ? schema.type.filter((type) => type !== "null") : [];
  return types.length === 1 ? { ...schema, type: types[0], nullable: true } : schema;
}

export function branchesOf(given: Schema, root: Schema): Schema[] {
  const schema = simplified(given, root);
  return (schema.anyOf ?? schema.oneOf)?.flatMap((branch) => branchesOf(branch, root)) ?? [schema];
}
