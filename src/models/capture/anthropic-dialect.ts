import { randomUUID } from "node:crypto";
import { isObject, type JsonObject, objectsIn, tableAt } from "../../support/json.js";
import { assistantFrom, blocksOf } from "../anthropic.js";
import type { Content } from "../chat.js";
import { type ChatMessage, type ChatReply, contentOf, textOf } from "../chat.js";
import { type Dialect, messagesIn, namedEvent, numberOrNone, unsupportedPart } from "./dialect.js";

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
};

function imageUrlOf(block: JsonObject): string {
  const { type, media_type, data, url } = tableAt(block, "source");
  if (block.type === "image" && type === "base64") return `data:${media_type};base64,${data}`;
  if (block.type === "image" && type === "url") return String(url);
  throw unsupportedPart(block.type);
}

function chatContent(content: unknown): Content {
  const attachments = objectsIn(content).filter(({ type }) => type === "image" || type === "document");
  return contentOf(textOf(content), attachments.map(imageUrlOf));
}

function chatMessagesOf({ role, content }: JsonObject): ChatMessage[] {
  if (role === "assistant") return [assistantFrom(content)];
  const results = objectsIn(content)
    .filter(({ type }) => type === "tool_result")
    .map((block) => ({ role: "tool", tool_call_id: String(block.tool_use_id), content: chatContent(block.content) }));
  const said = chatContent(content);
  return said || results.length === 0 ? [...results, { role: String(role), content: said }] : results;
}

function toolChoiceOf(choice: unknown): unknown {
  if (!isObject(choice)) return undefined;
  if (choice.type === "tool") return { type: "function", function: { name: choice.name } };
  return choice.type === "any" ? "required" : choice.type;
}

function whole({ message, finishReason, usage }: ChatReply, { model }: JsonObject) {
  // The reasoning goes out so that it comes back, and the next prompt continues this one token for token.
  const { reasoning_content: thinking } = message;
  return {
    id: `msg_${randomUUID()}`,
    type: "message",
    role: "assistant",
    model,
    content: [
      ...(thinking ? [{ type: "thinking", thinking, signature: "" }] : []),
      ...blocksOf(message),
    ] as JsonObject[],
    stop_reason: finishReason === "length" ? "max_tokens" : message.tool_calls ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: { input_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens },
  };
}

/** A block as it opens, and the one delta that fills it. */
function inTwo(block: JsonObject): [JsonObject, JsonObject] {
  const { type, text, thinking, input } = block;
  const filled = (empty: JsonObject, delta: JsonObject): [JsonObject, JsonObject] => [{ ...block, ...empty }, delta];
  if (type === "text") return filled({ text: "" }, { type: "text_delta", text });
  if (type === "thinking") return filled({ thinking: "" }, { type: "thinking_delta", thinking });
  return filled({ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) });
}

const error = (message: string, status: number): JsonObject => ({
  type: "error",
  error: { type: ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error"), message },
});

export const ANTHROPIC: Dialect = {
  read(body) {
    const system = textOf(body.system);
    return {
      messages: [...(system ? [{ role: "system", content: system }] : []), ...messagesIn(body).flatMap(chatMessagesOf)],
      // A tool with no schema is one that Anthropic's own servers would run.
      tools: objectsIn(body.tools)
        .filter(({ input_schema }) => input_schema)
        .map(({ name, description, input_schema }) => ({
          type: "function",
          function: { name: String(name), description: textOf(description), parameters: input_schema },
        })),
      tool_choice: toolChoiceOf(body.tool_choice),
      temperature: numberOrNone(body.temperature),
      max_tokens: numberOrNone(body.max_tokens),
      stop: body.stop_sequences,
    };
  },

  whole,

  streamed(reply, body) {
    const { content, stop_reason, ...message } = whole(reply, body);
    const blocks = content.map(inTwo).flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]);
    return [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      ...blocks,
      { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: message.usage },
      { type: "message_stop" },
    ]
      .map(namedEvent)
      .join("");
  },

  error,
  errorEvent: (message, status) => namedEvent(error(message, status)),
};
