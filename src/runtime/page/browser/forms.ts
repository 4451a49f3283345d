// Forms made from JSON Schemas.

import { h } from "./dom.js";
import { inputFor, jsonInput } from "./inputs.js";
import { branchesOf, type Schema, simplified } from "./schemas.js";
import type { Tool } from "./server.js";
import { type Fields, textOf } from "./values.js";

const DEEPEST_FIELDSET = 3;

export interface Form {
  node: HTMLElement;
  /** Throws `BadInput`. */
  read(): Fields;
}

/** One alternative of the action schema, or one tool. */
export interface ActionKind {
  label: string;
  help: string | undefined;
  tool?: string;
  form: Form;
}

interface Field {
  node?: HTMLElement;
  read(): unknown;
}

function fieldFor(name: string, given: Schema, root: Schema, needed: boolean, depth: number): Field {
  const schema = simplified(given, root);
  const required = needed && !schema.nullable;
  if ("const" in schema) return { read: () => schema.const };
  if (schema.properties && required && depth < DEEPEST_FIELDSET) {
    const { node, read } = formFor(schema, root, depth + 1);
    return { node: h("fieldset", null, h("legend", null, name), node), read };
  }
  const { control, read } = inputFor(name, schema, required);
  control.name = name;
  const help = schema.description && h("span.help", null, schema.description);
  return { node: h("label", null, name, control, help), read: () => read() ?? (needed ? null : undefined) };
}

/** With `upFront`, the fields that it does not name are folded away, unless they are required. */
export function formFor(schema: Schema, root: Schema, depth = 0, upFront?: string[]): Form {
  const isRequired = (name: string): boolean => schema.required?.includes(name) ?? false;
  const fields = Object.entries(schema.properties ?? {})
    .filter(([name]) => name !== "metadata" || depth > 0 || isRequired(name))
    .map(([name, property]) => ({ name, ...fieldFor(name, property, root, isRequired(name), depth) }));
  if (fields.length === 0 && schema.additionalProperties !== false) {
    const { control, read } = jsonInput("The object", schema, false);
    return { node: h("label", null, "object", control), read: () => (read() ?? {}) as Fields };
  }
  const folded = fields.filter(({ name }) => upFront && !upFront.includes(name) && !isRequired(name));
  const nodesOf = (list: Field[]): (HTMLElement | undefined)[] => list.map(({ node }) => node);
  const more = folded.length > 0 && h("details", null, h("summary", null, "More options"), nodesOf(folded));
  return {
    node: h("div", null, nodesOf(fields.filter((field) => !folded.includes(field))), more),
    read: () =>
      Object.fromEntries(fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined)),
  };
}

/** Returns what empties the fields that were typed in, but for those that are edited meanwhile. */
export function emptierOf({ node }: Form): () => void {
  const boxes = [...node.querySelectorAll<HTMLInputElement>("input, textarea")];
  const sent = boxes.map(({ value }) => value);
  return () => {
    for (const [index, box] of boxes.entries()) if (box.value === sent[index]) box.value = "";
  };
}

function labelOf({ title, properties = {} }: Schema): string {
  const tag = Object.values(properties).find((property) => property.const !== undefined)?.const;
  return textOf(title ?? tag ?? Object.keys(properties)[0] ?? "action");
}

export function actionKinds(root: Schema, tools: Tool[]): ActionKind[] {
  const isForTools = ({ properties }: Schema): boolean =>
    tools.length > 0 && ["call_tool", "list_tools"].includes(String(properties?.type?.const));
  const own = branchesOf(root, root).filter((schema) => !isForTools(schema));
  return [
    ...own.map((schema) => ({ label: labelOf(schema), help: schema.description, form: formFor(schema, root) })),
    ...tools.map(({ name, description, inputSchema }) => ({
      label: name,
      help: description,
      tool: name,
      form: formFor(inputSchema, inputSchema),
    })),
  ];
}
