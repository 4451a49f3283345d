import { isObject, type JsonObject, objectsIn, tableAt } from "../../support/json.js";
import type { Content } from "../chat.js";
import { type ChatMessage, type ChatRequest, type ChatTool, contentOf, textOf } from "../chat.js";
import { assistantFromItems } from "../responses.js";
import { badRequest, numberOrNone, unsupportedPart } from "./dialect.js";

/** A custom tool takes free text. Engines know only functions, so it becomes one with this one parameter. */
const CUSTOM_INPUT = { type: "object", properties: { input: { type: "string" } }, required: ["input"] };

/** The one name that an engine knows a tool by. */
export const flatName = ({ namespace, name }: JsonObject): string => (namespace ? `${namespace}__${name}` : `${name}`);

/** The tools that the agent runs itself. The others are run by OpenAI's own servers. */
export const agentTools = ({ tools }: JsonObject): JsonObject[] =>
  objectsIn(tools)
    .flatMap((tool): JsonObject[] =>
      tool.type === "namespace" ? objectsIn(tool.tools).map((inner) => ({ ...inner, namespace: tool.name })) : [tool],
    )
    .filter(({ type }) => type === "function" || type === "custom");

function chatTool(tool: JsonObject): ChatTool {
  const grammar = textOf(tableAt(tool, "format").definition);
  const description = [textOf(tool.description), grammar && `The input follows this grammar:\n${grammar}`];
  const parameters = tool.type === "custom" ? CUSTOM_INPUT : (tool.parameters ?? { type: "object" });
  return {
    type: "function",
    function: { name: flatName(tool), description: description.filter(Boolean).join("\n"), parameters },
  };
}

function chatContent(content: unknown): Content {
  const attachments = objectsIn(content).filter(({ text }) => typeof text !== "string");
  const images = attachments.map(({ type, image_url }) => {
    if (typeof image_url === "string") return image_url;
    throw unsupportedPart(type);
  });
  return contentOf(textOf(content), images);
}

const isCall = ({ type }: JsonObject): boolean => type === "function_call" || type === "custom_tool_call";

const isAssistants = (item: JsonObject): boolean =>
  item.role === "assistant" || item.type === "reasoning" || isCall(item);

const asFunctionCall = (item: JsonObject): JsonObject =>
  isCall(item)
    ? { ...item, type: "function_call", name: flatName(item), arguments: item.arguments ?? { input: item.input } }
    : item;

function messageOf({ type = "message", role, content, call_id, output }: JsonObject): ChatMessage {
  if (type === "function_call_output" || type === "custom_tool_call_output") {
    return { role: "tool", tool_call_id: String(call_id), content: chatContent(output) };
  }
  if (type !== "message") throw badRequest(`An input item of type ${type} cannot be passed on.`);
  if (typeof role !== "string") throw badRequest("Each message of the input must have a role.");
  return { role: role === "developer" ? "system" : role, content: chatContent(content) };
}

/** One turn of the assistant's is several items in a row. */
function messagesOf(items: JsonObject[]): ChatMessage[] {
  const turn: JsonObject[] = [];
  return items.flatMap((item, index) => {
    if (!isAssistants(item)) return messageOf(item);
    turn.push(asFunctionCall(item));
    return isAssistants(items[index + 1] ?? {}) ? [] : assistantFromItems(turn.splice(0));
  });
}

/** Many chat templates take one system message only, and at the start. */
function withOneSystemMessage(instructions: string, messages: ChatMessage[]): ChatMessage[] {
  const first = messages.findIndex(({ role }) => role !== "system");
  const leading = first < 0 ? messages : messages.slice(0, first);
  const system = [instructions, ...leading.map(({ content }) => textOf(content))].filter(Boolean).join("\n\n");
  const rest = messages.slice(leading.length).map((one) => (one.role === "system" ? { ...one, role: "user" } : one));
  return system ? [{ role: "system", content: system }, ...rest] : rest;
}

function toolChoiceOf(choice: unknown): unknown {
  if (!isObject(choice)) return choice;
  return choice.name ? { type: "function", function: { name: flatName(choice) } } : choice.mode;
}

function responseFormatOf({ type, ...json_schema }: JsonObject): JsonObject | undefined {
  if (type === "json_schema") return { type, json_schema };
  return type === "json_object" ? { type } : undefined;
}

/** A request of the Responses API as one for chat. `items` is its whole history. */
export const chatRequestOf = (body: JsonObject, items: JsonObject[]): ChatRequest => ({
  messages: withOneSystemMessage(textOf(body.instructions), messagesOf(items)),
  tools: agentTools(body).map(chatTool),
  tool_choice: toolChoiceOf(body.tool_choice),
  parallel_tool_calls: body.parallel_tool_calls,
  response_format: responseFormatOf(tableAt(body, "text", "format")),
  reasoning_effort: tableAt(body, "reasoning").effort,
  temperature: numberOrNone(body.temperature),
  max_tokens: numberOrNone(body.max_output_tokens),
});
