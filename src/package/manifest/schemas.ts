import { readFileSync } from "node:fs";
import { installedPath } from "../../support/installation.js";

/** The part of JSON Schema that the files in `schemas/` use. */
export interface Schema {
  description?: string;
  type?: string | string[];
  properties?: Record<string, Schema>;
  additionalProperties?: boolean | Schema;
  items?: Schema;
  enum?: unknown[];
}

const read = new Map<string, Schema>();

export function readSchema(name: string): Schema {
  const schema: Schema =
    read.get(name) ?? JSON.parse(readFileSync(installedPath("schemas", `${name}.schema.json`), "utf8"));
  read.set(name, schema);
  return schema;
}

/** The schema of one key or item. */
export function childSchema(schema: Schema | undefined, key: string): Schema | undefined {
  if (schema?.properties && Object.hasOwn(schema.properties, key)) return schema.properties[key];
  return typeof schema?.additionalProperties === "object" ? schema.additionalProperties : schema?.items;
}
