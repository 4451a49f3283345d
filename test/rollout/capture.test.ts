import { once } from "node:events";
import { request as httpRequest } from "node:http";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { capturingModel } from "../../src/models/capture/engines.js";
import { alignLogprobs } from "../../src/models/capture/llama-cpp.js";
import { startCaptureProxy } from "../../src/models/capture/proxy.js";
import { linkByPrefix, trainingTrace } from "../../src/models/capture/trace.js";
import { PATIENTLY } from "../support/sandboxes.js";
import {
  calling,
  completionIds,
  encode,
  logprobOf,
  promptIds,
  Refusal,
  startEngine,
  startLlamaCpp,
} from "./model-servers.js";

const CHAT = "/v1/chat/completions";
const MESSAGES = "/v1/messages";
const RESPONSES = "/v1/responses";
const HELLO = { model: "any", max_tokens: 50, messages: [{ role: "user", content: "Hi" }], input: "Hi" };
const hi = () => ({ content: "Yo" });

/** A proxy before this engine, and one episode on it. */
async function proxied(starting, keepAliveMs) {
  const engine = await starting;
  const model = await capturingModel({ endpoint: engine.url, model: "tiny", temperature: 0.7 });
  const proxy = await startCaptureProxy({ model, modelName: "tiny", keepAliveMs });
  const session = proxy.open();
  const post = (path, body, key = session.key) =>
    fetch(proxy.url + path, {
      method: "POST",
      headers: path === MESSAGES ? { "x-api-key": key } : { authorization: `Bearer ${key}` },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  const close = () => Promise.all([proxy.close(), engine[Symbol.asyncDispose]()]);
  return { engine, proxy, session, post, [Symbol.asyncDispose]: close };
}

function gate() {
  let open: () => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

it.each([
  ["vLLM", () => startEngine(hi)],
  ["SGLang", () => startEngine(hi, { kind: "sglang" })],
  ["llama.cpp", () => startLlamaCpp(() => "Yo")],
])("records the ids of %s, linked by prefix", async (_, start) => {
  await using rig = await proxied(start());
  const { message } = (await (await rig.post(CHAT, HELLO)).json()).choices[0];
  const second = { ...HELLO, messages: [...HELLO.messages, message, { role: "user", content: "More" }] };
  await rig.post(CHAT, second);
  const { turns } = trainingTrace(rig.session.turns);
  const [prompt, completion] = [promptIds(second), completionIds(hi())];
  expect(turns[1]).toMatchObject({
    prompt_token_ids: prompt,
    completion_token_ids: completion,
    per_token_logps: completion.map((id) => expect.closeTo(logprobOf(id), 9)),
    loss_mask: [...prompt.map(() => 0), 1, 1, 1],
    metadata: { parent_id: turns[0].node_id, role: "agent" },
  });
});

it("samples from the whole distribution, whatever the agent asks for", async () => {
  await using rig = await proxied(startEngine(hi));
  await rig.post(CHAT, {
    ...HELLO,
    temperature: 0,
    top_p: 0.5,
    top_k: 3,
    logit_bias: { 5: 100 },
    frequency_penalty: 1,
    seed: 1,
  });
  const { body, headers } = rig.engine.requests.at(-1);
  expect(body).toMatchObject({ model: "tiny", temperature: 0.7, top_p: 1, top_k: -1, min_p: 0, frequency_penalty: 0 });
  expect([body.logit_bias, body.seed, headers.authorization]).toEqual([undefined, undefined, undefined]);
});

it("refuses an engine that gives no ids before any agent runs", async () => {
  await using engine = await startEngine(hi, { kind: "hosted" });
  await expect(capturingModel({ endpoint: engine.url, model: "tiny" })).rejects.toThrow("no prompt token ids");
});

it("reads the name that SGLang first gave the completion's ids", async () => {
  const tamper = ({ choices: [choice] }) =>
    Object.assign(choice, { token_ids: choice.response_token_ids, response_token_ids: undefined });
  await using rig = await proxied(startEngine(hi, { kind: "sglang", tamper }));
  await rig.post(CHAT, HELLO);
  expect(rig.session.turns[0].reply.tokens.completionIds).toEqual(completionIds(hi()));
});

it("refuses log-probabilities from before the temperature, unless that is 1", async () => {
  await using engine = await startEngine(hi, { rawLogprobs: true });
  const options = { endpoint: engine.url, model: "tiny" };
  await expect(capturingModel({ ...options, temperature: 0.95 })).rejects.toThrow("leave out the temperature");
  expect(await capturingModel(options)).toBeTypeOf("function");
});

it("sends earlier reasoning under both names that engines read", async () => {
  await using rig = await proxied(startEngine(() => ({ content: "Yo", reasoning: "Hm" })));
  const { message } = (await (await rig.post(CHAT, HELLO)).json()).choices[0];
  await rig.post(CHAT, { messages: [...HELLO.messages, message, ...HELLO.messages] });
  expect(rig.engine.requests.at(-1).body.messages[1]).toMatchObject({ reasoning: "Hm", reasoning_content: "Hm" });
});

it("passes images on from each dialect", async () => {
  await using rig = await proxied(startEngine(hi));
  const url = "data:image/png;base64,AAAA";
  const source = { type: "base64", media_type: "image/png", data: "AAAA" };
  await rig.post(MESSAGES, { messages: [{ role: "user", content: [{ type: "image", source }] }] });
  await rig.post(RESPONSES, { input: [{ role: "user", content: [{ type: "input_image", image_url: url }] }] });
  const sent = [{ role: "user", content: [{ type: "image_url", image_url: { url } }] }];
  expect(rig.engine.requests.slice(-2).map(({ body }) => body.messages)).toEqual([sent, sent]);
});

describe("the Responses API", () => {
  it("serves custom tools and those in a namespace as functions, and leaves out OpenAI's own", async () => {
    const calls = [calling("patch", { input: "+a" }), calling("files__read", { path: "a" })];
    await using rig = await proxied(startEngine(() => ({ tool_calls: calls.flatMap((one) => one.tool_calls) })));
    const tools = [
      { type: "custom", name: "patch", format: { type: "grammar", syntax: "lark", definition: "start: LINE" } },
      { type: "namespace", name: "files", tools: [{ type: "function", name: "read" }] },
      { type: "web_search" },
    ];
    const input = [{ role: "developer", content: [{ type: "input_text", text: "Be brief." }] }, ...HELLO.messages];
    const body = { instructions: "Help.", tools, input, store: false };
    const { output } = await (await rig.post(RESPONSES, body)).json();
    expect(output).toMatchObject([
      { type: "custom_tool_call", name: "patch", input: "+a" },
      { type: "function_call", namespace: "files", name: "read", arguments: '{"path":"a"}' },
    ]);
    const results = output.map(({ type, call_id }) => ({ type: `${type}_output`, call_id, output: "Done" }));
    await rig.post(RESPONSES, { ...body, input: [...input, ...output, ...results] });
    const { messages, tools: offered } = rig.engine.requests.at(-1).body;
    expect(messages[0]).toEqual({ role: "system", content: "Help.\n\nBe brief." });
    expect(offered.map((tool) => tool.function.name)).toEqual(["patch", "files__read"]);
    expect(trainingTrace(rig.session.turns).turns[1].metadata.parent_id).toBe("turn-0");
  });

  it("marks a reply that was cut off, and knows its id in its own episode only", async () => {
    await using rig = await proxied(startEngine(() => ({ content: "Y", finish_reason: "length" })));
    const first = await (await rig.post(RESPONSES, HELLO)).json();
    expect(first).toMatchObject({ status: "incomplete", incomplete_details: { reason: "max_output_tokens" } });
    const next = { input: "More", previous_response_id: first.id };
    const byItem = { input: [...HELLO.messages, { type: "item_reference", id: first.output[0].id }] };
    const replies = [
      await rig.post(RESPONSES, next),
      await rig.post(RESPONSES, byItem),
      await rig.post(RESPONSES, next, rig.proxy.open().key),
      await rig.post(RESPONSES, { input: [{ role: "user", content: [{ type: "input_file", file_id: "f" }] }] }),
      await rig.post(RESPONSES, { ...HELLO, background: true }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 400, 400, 400]);
    expect(rig.session.turns.map(({ request }) => request.messages.map(({ content }) => content).join())).toEqual([
      "Hi",
      "Hi,Y,More",
      "Hi,Y",
    ]);
  });
});

describe("a llama.cpp token that ends inside a character", () => {
  it("is recovered by a replay, and masked", async () => {
    await using rig = await proxied(startLlamaCpp((seed) => `é${seed}`));
    const { content } = (await (await rig.post(CHAT, HELLO)).json()).choices[0].message;
    const [turn] = trainingTrace(rig.session.turns).turns;
    expect(turn.completion_token_ids).toEqual([...encode(content), 0]);
    expect(turn.loss_mask.slice(turn.prompt_token_ids.length).join("")).toMatch(/^01+$/);
  });

  it("fails its turn if the replay differs", async () => {
    await using rig = await proxied(startLlamaCpp((_, route) => (route === "/completion" ? "éa" : "éb")));
    expect((await rig.post(CHAT, HELLO)).status).toBe(502);
    expect(rig.session.turns).toEqual([]);
  });

  it("never gets another token's log-probability", () => {
    expect(
      alignLogprobs(
        [7, 8, 8, 9],
        [
          { id: 8, prob: 0.5 },
          { id: 9, prob: 1 },
        ],
      ),
    ).toEqual([null, null, null, 0]);
  });
});

describe.each([
  ["OpenAI", CHAT, "data: [DONE]", /^data: \{"error":\{"message":/m],
  ["the Responses API", RESPONSES, "event: response.completed", /^event: error\ndata: \{"type":"error"/m],
  ["Anthropic", MESSAGES, "event: message_stop", /^event: error\ndata: \{"type":"error"/m],
])("a stream in %s's dialect", (_, path, closing, errorEvent) => {
  it("does not close before its turn is stored", async () => {
    await using rig = await proxied(startEngine(hi));
    expect(await (await rig.post(path, { ...HELLO, stream: true })).text()).toContain(closing);
    expect(rig.session.turns).toHaveLength(1);
  });

  it("holds its closing event back, so a client that leaves on it loses nothing", async () => {
    const { open, opened } = gate();
    await using rig = await proxied(
      startEngine(() => opened.then(hi)),
      5,
    );
    const { body } = await rig.post(path, { ...HELLO, stream: true });
    expect(rig.session.turns).toEqual([]);
    open();
    let heard = "";
    for await (const chunk of body) {
      heard += Buffer.from(chunk);
      if (heard.includes(closing)) break;
    }
    expect(heard).toMatch(/^: waiting\n\n/);
    expect(trainingTrace(rig.session.turns).turns.map(({ metadata }) => metadata.role)).toEqual(["agent"]);
  });

  it("outlives a client that leaves, and records the turn without training on it", async () => {
    const { open, opened } = gate();
    await using rig = await proxied(
      startEngine(() => opened.then(hi)),
      5,
    );
    const request = httpRequest(rig.proxy.url + path, { method: "POST", headers: { "x-api-key": rig.session.key } });
    await once(request.on("error", () => {}).end(JSON.stringify({ ...HELLO, stream: true })), "response");
    await once(request.destroy(), "close");
    // A later request is answered only once the proxy has seen the first one go.
    await rig.post(CHAT, {});
    open();
    await expect.poll(() => rig.session.turns.length, PATIENTLY).toBe(1);
    expect((await rig.post(path, HELLO)).status).toBe(200);
    expect(trainingTrace(rig.session.turns).turns.map(({ loss_mask }) => loss_mask.includes(1))).toEqual([false, true]);
  });

  it.each([
    ["no finish reason", ({ choices }) => delete choices[0].finish_reason],
    ["no prompt ids", (answer) => delete answer.prompt_token_ids],
    ["no completion ids", ({ choices }) => delete choices[0].token_ids],
    ["ids that disagree", ({ choices }) => choices[0].token_ids.reverse()],
    ["too few log-probabilities", ({ choices }) => choices[0].logprobs.content.pop()],
    ["a positive log-probability", ({ choices }) => Object.assign(choices[0].logprobs.content[0], { logprob: 0.1 })],
    ["no end", (answer, response) => response.writeHead(200).end(JSON.stringify(answer).slice(0, -9))],
  ])("ends in an error event, and leaves no part of a turn, if the reply has %s", async (_, tamper) => {
    const { open, opened } = gate();
    await using rig = await proxied(
      startEngine(() => opened.then(hi), { tamper }),
      5,
    );
    const response = await rig.post(path, { ...HELLO, stream: true });
    open();
    const heard = await response.text();
    expect(heard).toMatch(errorEvent);
    expect(heard).not.toContain(closing);
    expect((await rig.post(path, HELLO)).status).toBe(502);
    expect(trainingTrace(rig.session.turns).turns).toEqual([]);
  });
});

it("tool arguments that are not JSON break no later turn, in either dialect", async () => {
  await using rig = await proxied(startEngine(() => calling("act", "{oops")));
  const { message } = (await (await rig.post(CHAT, HELLO)).json()).choices[0];
  expect(message.tool_calls[0].function.arguments).toBe("{oops");
  const result = { role: "tool", tool_call_id: message.tool_calls[0].id, content: "What?" };
  expect((await rig.post(CHAT, { ...HELLO, messages: [...HELLO.messages, message, result] })).status).toBe(200);
  const { content } = await (await rig.post(MESSAGES, HELLO)).json();
  expect(content).toMatchObject([{ type: "tool_use", input: { raw_arguments: "{oops" } }]);
});

it("keeps episodes apart by key, and refuses other keys and bad requests", async () => {
  const reply = ({ messages }) =>
    messages[0].content === "Long" ? Promise.reject(new Refusal(400, "Context full")) : hi();
  await using rig = await proxied(startEngine(reply));
  const other = rig.proxy.open();
  await rig.post(CHAT, HELLO, other.key);
  other[Symbol.dispose]();
  const picture = { ...HELLO, messages: [{ role: "user", content: [{ type: "image" }] }] };
  const refused = await Promise.all([
    rig.post(CHAT, HELLO, other.key),
    rig.post(MESSAGES, HELLO, "guess"),
    rig.post("/v1/embeddings", HELLO),
    rig.post(CHAT, "{"),
    rig.post(CHAT, { messages: [null] }),
    rig.post(CHAT, { ...HELLO, n: 2 }),
    rig.post(MESSAGES, picture),
    rig.post(CHAT, { ...HELLO, stream: true, messages: [{ role: "user", content: "Long" }] }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 404, 400, 400, 400, 400, 400]);
  expect(await refused[1].json()).toMatchObject({ type: "error", error: { type: "authentication_error" } });
  expect([rig.session.turns.length, other.turns.length]).toEqual([0, 1]);
});

it("a turn's parent is the earlier turn that is the longest prefix of its prompt", () => {
  const bits = (maxLength) => fc.array(fc.nat(1), { minLength: 1, maxLength });
  fc.assert(
    fc.property(fc.array(fc.record({ promptIds: bits(5), completionIds: bits(2) })), (calls) => {
      const whole = calls.map((call) => [...call.promptIds, ...call.completionIds].join(""));
      for (const [child, parent] of linkByPrefix(calls).entries()) {
        const prefixes = whole.slice(0, child).filter((text) => calls[child].promptIds.join("").startsWith(text));
        expect(whole[parent]).toBe(prefixes.sort((a, b) => b.length - a.length)[0]);
      }
    }),
    { seed: 9, numRuns: 300 },
  );
});

it("masks a reply that was retried, and a side call with no tools", () => {
  const turn = (promptIds, completionIds, tools = [{}]) => ({
    request: { messages: [], tools },
    reply: { tokens: { promptIds, completionIds, logprobs: [-1] } },
  });
  const { turns } = trainingTrace([
    turn([1], [2]),
    turn([1], [3]),
    turn([9], [9], []),
    turn([1, 3, 4], [5]),
    turn([1, 3, 4, 5], [6], []),
  ]);
  expect(turns.map(({ metadata, loss_mask }) => [metadata.role, metadata.parent_id, loss_mask.at(-1)])).toEqual([
    ["discarded", null, 0],
    ["agent", null, 1],
    ["auxiliary", null, 0],
    ["agent", "turn-1", 1],
    ["agent", "turn-3", 1],
  ]);
});
