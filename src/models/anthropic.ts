import { entryOf, isObject, type JsonObject, objectsIn } from "../support/json.js";
import { type Api, callApi } from "./api.js";
import {
  argumentsOrRaw,
  assistantMessage,
  type ChatMessage,
  type ChatModel,
  type ChatReply,
  type ChatRequest,
  ModelError,
  textOf,
  toolCall,
} from "./chat.js";

/** The API requires a limit. */
const DEFAULT_MAX_TOKENS = 4096;

const FINISH_REASONS: Record<string, string> = {
  tool_use: "tool_calls",
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "content_filter",
};

export const anthropicApi = (base: string, key: string): Api => ({
  base,
  key,
  headers: { "x-api-key": key, "anthropic-version": "2023-06-01" },
});

/** A message as content blocks. The API refuses a text block that is blank. */
export function blocksOf({ role, content, tool_calls = [], tool_call_id }: ChatMessage): JsonObject[] {
  const text = textOf(content);
  if (role === "tool") return [{ type: "tool_result", tool_use_id: tool_call_id, content: text }];
  return [
    ...(text.trim() ? [{ type: "text", text }] : []),
    ...tool_calls.map((call) => ({
      type: "tool_use",
      id: call.id,
      name: call.function.name,
      input: argumentsOrRaw(call),
    })),
  ];
}

export function assistantFrom(content: unknown): ChatMessage {
  const blocks = objectsIn(content);
  const calls = blocks.filter(({ type }) => type === "tool_use");
  const reasoning = blocks.flatMap(({ thinking }) => thinking ?? []).join("");
  return {
    ...assistantMessage(
      textOf(content),
      calls.map(({ id, name, input }) => toolCall(String(id), name, input)),
    ),
    ...(reasoning && { reasoning_content: reasoning }),
  };
}

function toolChoiceOf(choice: unknown): JsonObject | undefined {
  if (isObject(choice) && isObject(choice.function)) return { type: "tool", name: choice.function.name };
  return typeof choice === "string" ? { type: choice === "required" ? "any" : choice } : undefined;
}

function messagesBody(model: string, request: ChatRequest): JsonObject {
  const { messages, tools = [], temperature, max_tokens = DEFAULT_MAX_TOKENS, stop, tool_choice } = request;
  const isSystem = ({ role }: ChatMessage): boolean => role === "system" || role === "developer";
  // The results of one turn's calls belong in one message.
  const turns: { role: string; content: JsonObject[] }[] = [];
  for (const message of messages.filter((one) => !isSystem(one))) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = blocksOf(message);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }
  const system = messages.filter(isSystem).map(({ content }) => textOf(content));
  return {
    model,
    max_tokens,
    temperature,
    system: system.join("\n\n") || undefined,
    messages: turns,
    stop_sequences: stop ? [stop].flat() : undefined,
    ...(tools.length > 0 && {
      tool_choice: toolChoiceOf(tool_choice),
      tools: tools.map(({ function: { name, description, parameters = { type: "object" } } }) => ({
        name,
        description,
        input_schema: parameters,
      })),
    }),
  };
}

function readMessage({ content, stop_reason, usage }: JsonObject): ChatReply {
  if (!Array.isArray(content) || typeof stop_reason !== "string") {
    throw new ModelError("The model's reply is not a finished message.");
  }
  const { input_tokens, output_tokens } = isObject(usage) ? usage : {};
  return {
    message: assistantFrom(content),
    finishReason: entryOf(FINISH_REASONS, stop_reason) ?? "stop",
    usage: { prompt_tokens: Number(input_tokens) || 0, completion_tokens: Number(output_tokens) || 0 },
  };
}

export const anthropicModel =
  (api: Api, model: string): ChatModel =>
  async (request, signal) =>
    readMessage(await callApi(api, `${api.base}/messages`, messagesBody(model, request), signal));
