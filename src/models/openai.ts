import { randomUUID } from "node:crypto";
import { isObject, type JsonObject, objectsIn, parseObject } from "../support/json.js";
import { type Api, callApi } from "./api.js";
import {
  argumentsOrRaw,
  assistantMessage,
  type ChatMessage,
  type ChatModel,
  type ChatReply,
  type ChatRequest,
  ModelError,
  type ToolCall,
  textOf,
  toolCall,
} from "./chat.js";

export const openAiApi = (base: string, key?: string): Api => ({
  base,
  key,
  headers: key ? { authorization: `Bearer ${key}` } : {},
});

const fixed = (call: ToolCall): ToolCall =>
  parseObject(call.function.arguments) ? call : toolCall(call.id, call.function.name, argumentsOrRaw(call));

/** Chat templates parse the arguments of earlier calls, so one that was not JSON would fail every later turn. */
const renderable = (message: ChatMessage): ChatMessage =>
  message.tool_calls ? { ...message, tool_calls: message.tool_calls.map(fixed) } : message;

export const chatBody = (model: string, { messages, tools, ...rest }: ChatRequest): JsonObject => ({
  ...rest,
  model,
  messages: messages.map(renderable),
  ...(tools?.length ? { tools } : { tool_choice: undefined, parallel_tool_calls: undefined }),
});

export const toolCallsIn = (list: unknown): ToolCall[] =>
  objectsIn(list).map(({ id, function: called }) => {
    const { name = "", arguments: input } = isObject(called) ? called : {};
    return toolCall(typeof id === "string" && id ? id : `call_${randomUUID().slice(0, 8)}`, name, input);
  });

export const choiceOf = (body: JsonObject): JsonObject => objectsIn(body.choices)[0] ?? {};

export function readChatReply(body: JsonObject): ChatReply {
  const { message, finish_reason: finishReason } = choiceOf(body);
  if (!isObject(message)) throw new ModelError("The model's reply holds no message.");
  // vLLM and SGLang call a request that they gave up on "abort".
  if (typeof finishReason !== "string" || finishReason === "abort" || finishReason === "error") {
    throw new ModelError(`The model's reply is unfinished: its finish reason is ${finishReason ?? "missing"}.`);
  }
  const usage = isObject(body.usage) ? body.usage : {};
  const reasoning = textOf(message.reasoning_content ?? message.reasoning);
  return {
    message: {
      ...assistantMessage(textOf(message.content), toolCallsIn(message.tool_calls)),
      ...(reasoning && { reasoning_content: reasoning }),
    },
    finishReason,
    usage: { prompt_tokens: Number(usage.prompt_tokens) || 0, completion_tokens: Number(usage.completion_tokens) || 0 },
  };
}

/** What OpenAI's reasoning models refuse, and the body that they take instead. */
const REWORDINGS: [RegExp, (body: JsonObject) => JsonObject][] = [
  [/max_completion_tokens/, ({ max_tokens, ...body }) => ({ max_completion_tokens: max_tokens, ...body })],
  [/unsupported.*'temperature'/i, ({ temperature: _temperature, ...body }) => body],
];

/** A model behind an OpenAI-compatible API. `onNotice` hears of each parameter that the model refuses. */
export function openAiModel(api: Api, model: string, onNotice?: (text: string) => void): ChatModel {
  const learnt = new Set<(typeof REWORDINGS)[number]>();
  const call: ChatModel = async (request, signal) => {
    const applied = [...learnt];
    const body = applied.reduce((sofar, [, reword]) => reword(sofar), chatBody(model, request));
    try {
      return readChatReply(await callApi(api, `${api.base}/chat/completions`, body, signal));
    } catch (error) {
      if (!(error instanceof ModelError) || error.status !== 400) throw error;
      const rewording = REWORDINGS.find((one) => !applied.includes(one) && one[0].test(error.message));
      if (!rewording) throw error;
      if (!learnt.has(rewording)) onNotice?.(`Going on without a parameter that ${model} refuses. ${error.message}`);
      learnt.add(rewording);
      return call(request, signal);
    }
  };
  return call;
}
