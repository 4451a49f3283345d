import type { ChatTool } from "../../models/chat.js";
import type { ToolDescription } from "../../runtime/types.js";
import { entryOf, isObject, type JsonObject, objectsIn, tableAt } from "../../support/json.js";
import { alternativesOf, inlined, propertiesOf, requiredOf } from "./schema.js";

/** One kind of move, as a model is offered it. */
export interface Tool {
  name: string;
  description: string;
  /** An object's schema with no references, which is all that some APIs take. */
  parameters: JsonObject;
  /** The step that a call stands for. */
  toAction(input: JsonObject): JsonObject;
}

const MAX_NAME_LENGTH = 60;

export const simpleTool = (
  name: string,
  description: string,
  properties: JsonObject,
  fixed: JsonObject = {},
): Tool => ({
  name,
  description,
  parameters: { type: "object", properties, required: Object.keys(properties) },
  toAction: (input) => ({ ...input, ...fixed }),
});

function constantsOf(shape: JsonObject): JsonObject {
  const entries = Object.entries(propertiesOf(shape)).flatMap(([key, schema]) => {
    if (!isObject(schema)) return [];
    const values = "const" in schema ? [schema.const] : schema.enum;
    return Array.isArray(values) && values.length === 1 ? [[key, values[0]]] : [];
  });
  return Object.fromEntries(entries);
}

/** Fields that can have one value only are filled in, not asked for. Nor is the `metadata` that every action has. */
function toolFor(shape: JsonObject, isAlone: boolean): Tool {
  const constants = constantsOf(shape);
  const required = requiredOf(shape).filter((key) => !Object.hasOwn(constants, key));
  const asked = Object.entries(propertiesOf(shape)).filter(
    ([key]) => !Object.hasOwn(constants, key) && (key !== "metadata" || required.includes(key)),
  );
  const { title: _title, discriminator: _discriminator, description, ...rest } = shape;
  const kind = Object.values(constants).find((value) => typeof value === "string");
  return {
    name: (!isAlone && kind) || "act",
    description: typeof description === "string" ? description : "Takes one action in the environment.",
    parameters: { ...rest, type: "object", properties: Object.fromEntries(asked), required },
    toAction: (input) => ({ ...input, ...constants }),
  };
}

function isOwnAction(shape: JsonObject): boolean {
  const { type } = constantsOf(shape);
  const fields = Object.keys(propertiesOf(shape)).filter((key) => key !== "metadata");
  return fields.length > 0 && type !== "call_tool" && type !== "list_tools" && !fields.includes("tool_name");
}

const mcpTool = ({ name, description, inputSchema }: ToolDescription): Tool => ({
  name,
  description,
  parameters: { properties: {}, ...inlined(inputSchema), type: "object" },
  toAction: (input) => ({ type: "call_tool", tool_name: name, arguments: input }),
});

/** Gives each tool a name of its own, of the characters that model APIs allow. */
function named(tools: Tool[]): Tool[] {
  const taken = new Set<string>();
  return tools.map((tool) => {
    const base = tool.name.replace(/[^\w-]+/g, "_").slice(0, MAX_NAME_LENGTH) || "tool";
    let name = base;
    for (let number = 2; taken.has(name); number++) name = `${base}_${number}`;
    taken.add(name);
    return { ...tool, name };
  });
}

/** The environment's MCP tools, and one tool for each kind of action in its schema. */
export function toolsFrom(actionSchema: JsonObject, listed: ToolDescription[]): Tool[] {
  const shapes = alternativesOf(inlined(actionSchema))
    .filter(({ type = "object" }) => type === "object")
    .filter((shape) => listed.length === 0 || isOwnAction(shape));
  return named([...listed.map(mcpTool), ...shapes.map((shape) => toolFor(shape, shapes.length === 1))]);
}

/** Where all that a player can do is fill in one field of one tool: that tool's name, the field and its schema. */
export function soleField([tool, ...otherTools]: Tool[]): { name: string; key: string; schema: unknown } | undefined {
  if (!tool || otherTools.length > 0) return undefined;
  const properties = propertiesOf(tool.parameters);
  const required = requiredOf(tool.parameters);
  const [key, ...others] = required.length > 0 ? required : Object.keys(properties);
  return key === undefined || others.length > 0
    ? undefined
    : { name: tool.name, key, schema: entryOf(properties, key) };
}

/** Any text, or perhaps null, as Python's `str | None` is. */
export function isFreeText(schema: unknown): boolean {
  if (!isObject(schema) || schema.enum) return false;
  const branches = objectsIn(schema.anyOf).filter(({ type }) => type !== "null");
  if (branches.length > 0) return branches.every(isFreeText);
  return String([schema.type].flat().filter((type) => type !== "null")) === "string";
}

/** Where all that a player can do is send one text, its plain words are that text. */
export function callForText(tools: Tool[], text: string): { name: string; input: JsonObject } | undefined {
  const field = soleField(tools);
  return field && isFreeText(field.schema) ? { name: field.name, input: { [field.key]: text } } : undefined;
}

export const chatTool = ({ name, description, parameters }: Tool): ChatTool => ({
  type: "function",
  function: { name, description, parameters },
});

export const toolDescriptions = (listed: JsonObject[]): ToolDescription[] =>
  listed.map(({ name, description, inputSchema, input_schema }) => ({
    name: String(name),
    description: String(description ?? ""),
    inputSchema: tableAt(inputSchema ?? input_schema),
  }));
