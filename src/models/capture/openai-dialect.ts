import { randomUUID } from "node:crypto";
import { isObject, type JsonObject, objectsIn } from "../../support/json.js";
import type { ChatMessage, ChatReply, ChatTool } from "../chat.js";
import { toolCallsIn } from "../openai.js";
import { badRequest, type Dialect, messagesIn, numberOrNone } from "./dialect.js";

const event = (data: JsonObject): string => `data: ${JSON.stringify(data)}\n\n`;

const heading = (object: string, { model }: JsonObject): JsonObject => ({
  id: `chatcmpl-${randomUUID()}`,
  object,
  created: Math.floor(Date.now() / 1000),
  model,
});

const usageOf = ({ usage }: ChatReply): JsonObject => ({
  ...usage,
  total_tokens: usage.prompt_tokens + usage.completion_tokens,
});

function readMessage({ tool_calls, content = null, ...rest }: JsonObject): ChatMessage {
  const calls = toolCallsIn(tool_calls);
  return { ...rest, content, ...(calls.length > 0 && { tool_calls: calls }) } as ChatMessage;
}

function readTool(tool: JsonObject): ChatTool {
  if (isObject(tool.function) && typeof tool.function.name === "string") return tool as unknown as ChatTool;
  throw badRequest("Each tool must be a function with a name.");
}

const error = (message: string, status: number): JsonObject => ({
  error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null },
});

export const OPENAI: Dialect = {
  read(body) {
    const { stream: _stream, stream_options: _options, n, max_completion_tokens, ...rest } = body;
    if ((n ?? 1) !== 1) throw badRequest("n must be 1: ask again for another sample.");
    return {
      ...rest,
      messages: messagesIn(body).map(readMessage),
      tools: objectsIn(body.tools).map(readTool),
      temperature: numberOrNone(body.temperature),
      max_tokens: numberOrNone(max_completion_tokens ?? body.max_tokens),
    };
  },

  whole: (reply, body) => ({
    ...heading("chat.completion", body),
    choices: [{ index: 0, message: reply.message, finish_reason: reply.finishReason, logprobs: null }],
    usage: usageOf(reply),
  }),

  streamed(reply, body) {
    const head = heading("chat.completion.chunk", body);
    const chunk = (delta: JsonObject, finish_reason: string | null): string =>
      event({ ...head, choices: [{ index: 0, delta, finish_reason }] });
    const { tool_calls, ...message } = reply.message;
    const wantsUsage = isObject(body.stream_options) && body.stream_options.include_usage === true;
    return [
      chunk({ ...message, tool_calls: tool_calls?.map((call, index) => ({ index, ...call })) }, null),
      chunk({}, reply.finishReason),
      wantsUsage ? event({ ...head, choices: [], usage: usageOf(reply) }) : "",
      "data: [DONE]\n\n",
    ].join("");
  },

  error,
  errorEvent: (message, status) => event(error(message, status)),
};
