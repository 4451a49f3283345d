import { spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, expect, it, vi } from "vitest";
import { RELAYS } from "../../src/rollout/agent/relays.js";
import { tunnelOver } from "../../src/rollout/agent/tunnel.js";
import { isRunning } from "../../src/sandbox/process-table.js";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { describeWith, peer } from "../support/peers.js";
import { calling, completionIds, promptIds, Refusal, startEngine, startServer } from "./model-servers.js";
import { clientsPython, collected, modelClients, parrot, readJson, serving, wordIn } from "./support.js";

const server = await serving(parrot);
afterAll(() => server.close());
afterEach(() => vi.unstubAllEnvs());

const PRELUDE = `
import { text } from "node:stream/consumers";
const { env } = process;
const prompt = await text(process.stdin);
const ask = async (content) => {
  const response = await fetch(env.OPENAI_BASE_URL + "/chat/completions", {
    method: "POST",
    headers: { authorization: "Bearer " + env.OPENAI_API_KEY },
    body: JSON.stringify({ model: env.OPENENV_MODEL, messages: [{ role: "user", content }] }),
  });
  return (await response.json()).choices?.[0].message.content;
};
`;
const script = (code) => `"${process.execPath}" "${join(folderWith({ "agent.mjs": PRELUDE + code }), "agent.mjs")}"`;
const run = (engine, agent, options = {}) =>
  collected(server.url, { llmEndpoint: engine.url, model: "tiny", agent, numEpisodes: 1, ...options });
const echoing = () => startEngine(({ messages }) => ({ content: wordIn(messages) }));

it("an agent's output is its move, and each episode gets its own tokens and reward", async () => {
  await using engine = await echoing();
  const { episodes, folder } = await run(engine, script("console.log(await ask(prompt));"), { numEpisodes: 2 });
  for (const [seed, { reward, messages, artifacts }] of episodes.entries()) {
    expect([reward, messages[1].content]).toEqual([1, `word${seed}`]);
    expect(readJson(folder, artifacts.training_trace).turns).toMatchObject([
      { prompt_token_ids: promptIds({ messages: [messages[0]] }), completion_token_ids: completionIds(messages[1]) },
    ]);
  }
  expect(episodes).toHaveLength(2);
});

it("a standard MCP client finds the episode's tools, and an evaluation needs no ids", async () => {
  const sdk = (file) => pathToFileURL(join(REPOSITORY, "node_modules/@modelcontextprotocol/sdk/dist/esm/client", file));
  const agent = script(`
    const { Client } = await import("${sdk("index.js")}");
    const { StreamableHTTPClientTransport } = await import("${sdk("streamableHttp.js")}");
    const client = new Client({ name: "agent", version: "1" });
    const requestInit = { headers: { authorization: "Bearer " + env.OPENENV_MCP_TOKEN } };
    await client.connect(new StreamableHTTPClientTransport(new URL(env.OPENENV_MCP_URL), { requestInit }));
    const [{ name }] = (await client.listTools()).tools;
    for (const word of ["no", await ask(prompt), "late"]) await client.callTool({ name, arguments: { word } });`);
  await using engine = await startEngine(({ messages }) => ({ content: wordIn(messages) }), { kind: "hosted" });
  const [episode] = (await run(engine, agent, { eval: true })).episodes;
  expect(episode).toMatchObject({ reward: 1, metrics: { turns: 1, tool_calls: 2 } });
  expect(episode.artifacts.training_trace).toBeUndefined();
});

it("an agent sees none of our keys, and its own is not stored", async () => {
  for (const name of ["OPENAI_API_KEY", "API_KEY", "HF_TOKEN", "ANTHROPIC_AUTH_TOKEN"]) vi.stubEnv(name, "ours");
  await using engine = await startEngine(() => ({ content: "word0" }), { key: "ours" });
  const agent = script(
    'console.log(await ask([env.OPENAI_API_KEY, env.API_KEY, env.HF_TOKEN, env.ANTHROPIC_AUTH_TOKEN].join("|")));',
  );
  const { episodes, folder } = await run(engine, agent);
  expect(episodes[0].messages[0].content).toBe("[redacted]|||");
  expect(readJson(folder, episodes[0].artifacts.training_trace).turns[0].request.messages[0].content).toBe(
    "[redacted]|||",
  );
});

it("an agent that crashes, calls no model, or is let down by the engine has failed, and is not scored", async () => {
  await using engine = await startEngine(({ messages }) =>
    messages[0].content === "Fail" ? Promise.reject(new Refusal(422, "Engine trouble")) : { content: "no" },
  );
  const agent = script(`
    const number = Number(env.OPENENV_EPISODE_ID.slice(3));
    if (number === 0) await ask(prompt).then(() => (console.error("Out of luck"), process.exit(3)));
    if (number === 2) await ask(prompt).then(() => ask("Fail"));
    console.log("no");`);
  const { summary, warnings, folder } = await run(engine, agent, { numEpisodes: 3 });
  expect(readFileSync(join(folder, "logs/ep-000000.agent.log"), "utf8")).toBe("[stderr]\nOut of luck\n");
  expect(summary).toMatchObject({ kept: 0, dropped: 0, failed: 3, reward: null });
  expect(warnings.sort()).toEqual([
    "ep-000000 failed. The agent exited with code 3: Out of luck",
    expect.stringContaining("made no model call"),
    expect.stringContaining("Engine trouble"),
  ]);
});

it.skipIf(process.platform === "win32")("a command that does not exist stops the run", async () => {
  await using engine = await echoing();
  await expect(run(engine, "no-such-agent-program", { numEpisodes: 100 })).rejects.toThrow(/code 127.*not found/);
});

it("an agent that outruns --max-turns is ended, with all that it started", async () => {
  const file = join(folderWith(), "pid");
  const agent = script(`
    const child = (await import("node:child_process")).spawn(process.execPath, ["-e", "setTimeout(() => {}, 600000)"]);
    (await import("node:fs")).writeFileSync(${JSON.stringify(file)}, String(child.pid));
    console.log("My key is", env.OPENAI_API_KEY);
    for (;;) await ask(prompt);`);
  await using engine = await echoing();
  const { episodes, folder } = await run(engine, agent, { maxTurns: 3, eval: true });
  expect(episodes[0].extra.truncated_by).toEqual(["turns"]);
  expect(readFileSync(join(folder, episodes[0].artifacts.agent_log), "utf8")).toBe("[stdout]\nMy key is [redacted]\n");
  expect(episodes[0]).toMatchObject({ reward: null, metrics: { turns: 3, truncated: true } });
  expect(isRunning(Number(readFileSync(file, "utf8")))).toBe(false);
});

for (const [name, [program, ...args]] of Object.entries(RELAYS)) {
  describeWith([peer(name, () => spawnSync(program, ["--version"]).status === 0)], `the ${name} relay`, () => {
    it("carries large requests side by side, and ends with its tunnel", async () => {
      await using mirror = await startServer(({ body }) => body);
      const relay = spawn(program, args);
      const exited = new Promise((resolve) => relay.on("exit", resolve));
      {
        using tunnel = await tunnelOver(relay, mirror.port);
        const bodies = [1, 2, 3].map(() => JSON.stringify({ text: `é${randomBytes(300_000).toString("base64")}` }));
        const replies = await Promise.all(
          bodies.map(async (body) => (await fetch(tunnel.url, { method: "POST", body })).text()),
        );
        expect(replies.map((reply, index) => reply === bodies[index])).toEqual([true, true, true]);
      }
      expect(await exited).toBe(0);
    });
  });
}

describeWith([modelClients], "unmodified clients", () => {
  const python = (file) => `"${clientsPython()}" "${join(REPOSITORY, file)}"`;

  it("of OpenAI and Anthropic are captured, whole and streamed, with each second turn linked to its first", async () => {
    await using engine = await startEngine(({ messages }) =>
      messages.at(-1).role === "tool"
        ? { content: "word0" }
        : { ...calling("look", { word: "é" }), content: "Hm.", reasoning_content: "So." },
    );
    const { episodes, folder, warnings } = await run(engine, python("test/rollout/official_clients.py"));
    expect([warnings, episodes[0]?.reward]).toEqual([[], 1]);
    const { turns } = readJson(folder, episodes[0].artifacts.training_trace);
    expect(turns.map(({ metadata }) => metadata.parent_id)).toEqual(
      [0, 2, 4, 6, 8, 10].flatMap((first) => [null, `turn-${first}`]),
    );
    const answers = turns.flatMap(({ request }) => request.messages.filter(({ role }) => role === "assistant"));
    expect(answers.map((message) => message.reasoning_content)).toEqual(Array(6).fill("So."));
  });

  it("play as examples/agent.py", async () => {
    await using engine = await startEngine(({ messages }) =>
      calling("act", { word: messages.length > 1 ? wordIn(messages) : "no" }),
    );
    const { episodes } = await run(engine, python("examples/agent.py"));
    expect(episodes).toMatchObject([{ reward: 1, done: true, metrics: { turns: 2, tool_calls: 2 } }]);
  });
});
