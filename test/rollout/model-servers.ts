// Stand-ins for the model servers that cannot run in a test. Each refuses what the real one refuses.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export class Refusal {
  constructor(status, message, headers = {}) {
    Object.assign(this, { status, message, headers });
  }
}

function insist(condition, message) {
  if (!condition) throw new Refusal(400, message);
}

/** `answer` gets `{ path, body, headers, response }`, and returns the reply's body. */
export async function startServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const call = { path: request.url, body: raw && JSON.parse(raw), headers: request.headers };
    if (raw) requests.push(call);
    try {
      const body = await answer({ ...call, response });
      if (!response.headersSent) response.writeHead(200).end(JSON.stringify(body));
    } catch (error) {
      response.writeHead(error.status ?? 400, error.headers).end(JSON.stringify({ error: { message: error.message } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return {
    url: `http://127.0.0.1:${port}`,
    port,
    requests,
    async [Symbol.asyncDispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}

let calls = 0;
export const calling = (name, input) => ({
  content: null,
  tool_calls: [
    {
      id: `call_${calls++}`,
      type: "function",
      function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
    },
  ],
});

const END = 0;
const said = ({ content, tool_calls }) =>
  (content ?? "") + (tool_calls ?? []).map((call) => call.function.name + call.function.arguments).join("");
export const encode = (words) => [...Buffer.from(words)];

/** A chat template and a tokenizer, with a token for each byte. */
export const promptIds = ({ messages, tools }) => [
  ...encode((tools ?? []).map((tool) => tool.function.name).join()),
  ...messages.flatMap((message) => [...encode(`${message.role}:${said(message)}`), END]),
  ...encode("assistant:"),
];
export const completionIds = (message) => [...encode(said(message)), END];
export const logprobOf = (id) => -(id + 1) / 256;

function checkChat({ model, messages, tools, tool_choice, stream }) {
  insist(typeof model === "string" && messages.length > 0 && !stream, "model and messages are required");
  insist(tools === undefined ? tool_choice === undefined : tools.length > 0, "tools must not be empty");
  for (const { function: tool } of tools ?? []) {
    insist(/^[\w-]{1,64}$/.test(tool.name), "a tool's name is invalid");
    const { type, anyOf, oneOf, allOf } = tool.parameters;
    insist(type === "object" && !anyOf && !oneOf && !allOf, "parameters must be a plain object");
  }
  const unanswered = new Set();
  for (const { role, content, tool_calls, tool_call_id } of messages) {
    insist(role === "user" || !JSON.stringify(content).includes("image_url"), "only the user may send images");
    insist(role === "tool" ? unanswered.delete(tool_call_id) : unanswered.size === 0, "calls and results must pair up");
    for (const call of tool_calls ?? []) {
      // As a chat template does.
      JSON.parse(call.function.arguments);
      unanswered.add(call.id);
    }
  }
}

/**
 * OpenAI's chat route, as `vllm`, `sglang` or a `hosted` API serves it. `reply(body)` gives the message, and
 * `tamper(answer, response)` may spoil the answer to any request but the first look.
 */
export const startEngine = (reply, { kind = "vllm", key, tamper, rawLogprobs } = {}) =>
  startServer(async ({ path, body, headers, response }) => {
    if (key && headers.authorization !== `Bearer ${key}`) throw new Refusal(401, `Bad key: ${headers.authorization}`);
    if (path === "/v1/models") return { data: [{ id: "tiny", owned_by: kind }] };
    if (path !== "/v1/chat/completions") throw new Refusal(404, "Not found");
    checkChat(body);
    const isProbe = body.max_tokens === 1;
    const { finish_reason, ...message } = { role: "assistant", ...(isProbe ? { content: "" } : await reply(body)) };
    const [prompt, completion] = [promptIds(body), completionIds(message)];
    const choice = { index: 0, message, finish_reason: finish_reason ?? (message.tool_calls ? "tool_calls" : "stop") };
    const answer = { choices: [choice], usage: { prompt_tokens: prompt.length, completion_tokens: completion.length } };
    if (kind !== "hosted" && body.return_token_ids) {
      (kind === "vllm" ? answer : choice).prompt_token_ids = prompt;
      choice[kind === "vllm" ? "token_ids" : "response_token_ids"] = completion;
    }
    if (body.logprobs && body.top_logprobs !== undefined) {
      const token = (id) => (kind === "vllm" ? `token_id:${id}` : String.fromCharCode(id));
      const scale = rawLogprobs ? 1 : body.temperature;
      const top_logprobs = Array.from({ length: body.top_logprobs }, (_, rank) => ({ logprob: -1 - rank / scale }));
      choice.logprobs = {
        content: completion.map((id) => ({ token: token(id), logprob: logprobOf(id), top_logprobs })),
      };
    }
    if (!isProbe) await tamper?.(answer, response);
    return answer;
  });

/** llama.cpp, which gives no entry for a token that ends inside a character. `reply(seed, route)` gives the text. */
export const startLlamaCpp = (reply) =>
  startServer(({ path, body }) => {
    if (path === "/v1/models") return { data: [{ id: "tiny", owned_by: "llamacpp" }] };
    if (path === "/apply-template") return { prompt: String.fromCharCode(...promptIds(body)) };
    if (path === "/tokenize") return { tokens: [...body.content].map((character) => character.charCodeAt(0)) };
    const content = body.max_tokens === 1 ? "" : reply(body.seed, path);
    const tokens = completionIds({ content });
    const entries = [...content, "\0"].map(encode).map((bytes) => {
      const id = bytes.at(-1);
      return { id, bytes, ...(body.post_sampling_probs ? { prob: Math.exp(logprobOf(id)) } : { logprob: -9 }) };
    });
    if (path === "/completion") return { tokens: body.return_tokens ? tokens : [], completion_probabilities: entries };
    checkChat(body);
    const logprobs = body.top_logprobs > 0 ? { content: entries } : null;
    return {
      choices: [{ message: { role: "assistant", content }, finish_reason: "stop", logprobs }],
      usage: { prompt_tokens: promptIds(body).length, completion_tokens: tokens.length },
    };
  });

/** OpenAI's Responses API, for a model that takes tools nowhere else. `reply(body)` gives the response's own fields. */
export const startResponses = (reply) =>
  startServer(({ path, body }) => {
    insist(
      path === "/v1/responses",
      "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Use /v1/responses.",
    );
    const ids = (type) => String(body.input.flatMap((item) => (item.type === type ? item.call_id : [])));
    insist(ids("function_call") === ids("function_call_output"), "No tool output found for function call");
    for (const [index, { type, encrypted_content }] of body.input.entries()) {
      if (type !== "reasoning") continue;
      insist(encrypted_content, "Items are not persisted when store is false");
      insist(body.input[index + 1]?.id, "Item of type reasoning was provided without its required following item");
    }
    return { status: "completed", usage: { input_tokens: 1, output_tokens: 1 }, ...reply(body) };
  });

/** Anthropic's messages route. `reply(body)` gives the content blocks. */
export const startAnthropic = (reply, key) =>
  startServer(({ path, body, headers }) => {
    if (headers["x-api-key"] !== key) throw new Refusal(401, "invalid x-api-key");
    insist(
      path === "/v1/messages" && headers["anthropic-version"] && body.max_tokens > 0,
      "a required part is missing",
    );
    insist(
      (body.tools ?? []).every(({ input_schema }) => input_schema.type === "object"),
      "input_schema is invalid",
    );
    let open = [];
    for (const [index, { role, content }] of body.messages.entries()) {
      insist(role === (index % 2 ? "assistant" : "user"), "roles must alternate");
      insist(
        content.every(({ type, text }) => type !== "text" || text.trim()),
        "text blocks must not be blank",
      );
      insist(
        String(content.flatMap(({ tool_use_id }) => tool_use_id ?? [])) === String(open),
        "a tool_result is missing",
      );
      open = content.flatMap(({ id }) => id ?? []);
    }
    const content = reply(body);
    const stop_reason = content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn";
    return { type: "message", role: "assistant", content, stop_reason, usage: { input_tokens: 1, output_tokens: 1 } };
  });
