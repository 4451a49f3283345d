import { randomBytes } from "node:crypto";
import { type JsonObject, objectsIn } from "../../support/json.js";
import { argumentsOf, type ChatReply, type ToolCall, textOf } from "../chat.js";
import { badRequest, type Dialect, namedEvent } from "./dialect.js";
import { OPENAI } from "./openai-dialect.js";
import { agentTools, chatRequestOf, flatName } from "./responses-request.js";

const newId = (prefix: string): string => `${prefix}_${randomBytes(16).toString("hex")}`;

function callItem(call: ToolCall, tools: JsonObject[]): JsonObject {
  const {
    type,
    name = call.function.name,
    namespace,
  } = tools.find((tool) => flatName(tool) === call.function.name) ?? {};
  const shared = { call_id: call.id, name, namespace, status: "completed" };
  if (type !== "custom")
    return { id: newId("fc"), type: "function_call", ...shared, arguments: call.function.arguments };
  const input = textOf(argumentsOf(call)?.input) || call.function.arguments;
  return { id: newId("ctc"), type: "custom_tool_call", ...shared, input };
}

/** The reasoning goes out so that it comes back, and the next prompt continues this one token for token. */
function outputOf({ message }: ChatReply, body: JsonObject, status: string): JsonObject[] {
  const { reasoning_content: reasoning, tool_calls: calls = [] } = message;
  const text = textOf(message.content);
  const thought = {
    id: newId("rs"),
    type: "reasoning",
    summary: [],
    content: [{ type: "reasoning_text", text: reasoning }],
  };
  const content = [{ type: "output_text", text, annotations: [] }];
  return [
    ...(reasoning ? [thought] : []),
    ...(text || calls.length === 0 ? [{ id: newId("msg"), type: "message", role: "assistant", status, content }] : []),
    ...calls.map((call) => callItem(call, agentTools(body))),
  ];
}

function responseOf(reply: ChatReply, body: JsonObject) {
  const { prompt_tokens: input_tokens, completion_tokens: output_tokens } = reply.usage;
  const status = reply.finishReason === "length" ? "incomplete" : "completed";
  return {
    id: newId("resp"),
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model: body.model,
    status,
    error: null,
    incomplete_details: status === "incomplete" ? { reason: "max_output_tokens" } : null,
    output: outputOf(reply, body, status),
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    tool_choice: body.tool_choice ?? "auto",
    tools: body.tools ?? [],
    usage: {
      input_tokens,
      input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
      output_tokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input_tokens + output_tokens,
    },
  };
}

/** The fields of an item as it opens, and the events that fill them. */
function filling({ type, content, arguments: written }: JsonObject): [JsonObject, JsonObject[]] {
  if (type === "function_call") {
    const events = [
      { type: "response.function_call_arguments.delta", delta: written },
      { type: "response.function_call_arguments.done", arguments: written },
    ];
    return [{ arguments: "", status: "in_progress" }, events];
  }
  const [part] = objectsIn(content);
  if (type !== "message" || !part) return [{}, []];
  const events = [
    { type: "response.content_part.added", part: { ...part, text: "" } },
    { type: "response.output_text.delta", delta: part.text, logprobs: [] },
    { type: "response.output_text.done", text: part.text, logprobs: [] },
    { type: "response.content_part.done", part },
  ];
  return [{ content: [], status: "in_progress" }, events.map((event) => ({ ...event, content_index: 0 }))];
}

function itemEvents(item: JsonObject, output_index: number): JsonObject[] {
  const [empty, events] = filling(item);
  return [
    { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
    ...events.map((event) => ({ ...event, output_index, item_id: item.id })),
    { type: "response.output_item.done", output_index, item },
  ];
}

/** OpenAI's Responses API, for one episode: a request may refer to the responses and items before it. */
export function responsesDialect(): Dialect {
  const histories = new Map<unknown, JsonObject[]>();
  const items = new Map<unknown, JsonObject>();

  function known<Value>(table: Map<unknown, Value>, id: unknown): Value {
    const found = table.get(id);
    if (!found) throw badRequest(`Nothing in this episode has the id ${id}.`);
    return found;
  }

  function historyOf({ input, previous_response_id: previous }: JsonObject): JsonObject[] {
    const given = typeof input === "string" ? [{ role: "user", content: input }] : objectsIn(input);
    if (given.length === 0) throw badRequest("input must be a text or a list of items.");
    const resolved = given.map((item: JsonObject) => (item.type === "item_reference" ? known(items, item.id) : item));
    return [...(previous ? known(histories, previous) : []), ...resolved];
  }

  function whole(reply: ChatReply, body: JsonObject) {
    const response = responseOf(reply, body);
    if (body.store === false) return response;
    histories.set(response.id, [...historyOf(body), ...response.output]);
    for (const item of response.output) items.set(item.id, item);
    return response;
  }

  return {
    read(body) {
      const unserved = ["background", "conversation", "prompt"].find((key) => body[key]);
      if (unserved) throw badRequest(`${unserved} is not served. Send the input, or a previous_response_id.`);
      return chatRequestOf(body, historyOf(body));
    },
    whole,
    streamed(reply, body) {
      const response = whole(reply, body);
      const opening = { ...response, status: "in_progress", incomplete_details: null, output: [], usage: null };
      return [
        { type: "response.created", response: opening },
        ...response.output.flatMap(itemEvents),
        { type: `response.${response.status}`, response },
      ]
        .map((event, sequence_number) => namedEvent({ ...event, sequence_number }))
        .join("");
    },
    error: OPENAI.error,
    errorEvent: (message, status) =>
      namedEvent({ type: "error", message, sequence_number: 0, ...OPENAI.error(message, status) }),
  };
}
