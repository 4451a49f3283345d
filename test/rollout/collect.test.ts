import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { defineEnvironment } from "../../src/runtime/index.js";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { startHub, TOKENS } from "../support/hub/index.js";
import { calling, startEngine } from "./model-servers.js";
import { collected, episodesIn, ids, idsIn, parrot, paying, readJson, serving, wordIn } from "./support.js";

/** A win, a loss, no reward, and a crash. */
const mixed = paying((seed) => (seed === 3 ? Promise.reject(new Error("The scorer broke.")) : [1, -1, null][seed]));

it("training data holds no loss, no failure and no episode without a reward", async () => {
  await using server = await serving(mixed);
  const { summary, folder, warnings } = await collected(server.url, { numEpisodes: 4 });
  expect(idsIn(folder)).toEqual(ids(0));
  expect(episodesIn(folder, "dropped.jsonl").map(({ reward, extra }) => [reward, extra.dropped])).toEqual([
    [-1, "loss"],
    [null, "no_reward"],
  ]);
  expect(summary).toMatchObject({ kept: 1, dropped: 2, failed: 1, unscored: 1, reward: { episodes: 2, mean: 0 } });
  expect(warnings).toEqual(["ep-000003 failed. The scorer broke."]);
  expect(idsIn((await collected(server.url, { numEpisodes: 4, keepLosses: true })).folder)).toEqual(ids(0, 1));
});

it("an evaluation keeps every episode", async () => {
  await using server = await serving(mixed);
  const { summary, episodes } = await collected(server.url, { numEpisodes: 4, eval: true });
  expect(episodes.map(({ reward }) => reward)).toEqual([1, -1, null, null]);
  expect(episodes[3].extra.error).toBe("The scorer broke.");
  expect(summary).toMatchObject({ kept: 4, dropped: 0, failed: 1, reward: { episodes: 4, pass_at_k: { 1: 0.25 } } });
});

it("an error with no message is a failure too", async () => {
  await using server = await serving(paying(() => Promise.reject(new Error(""))));
  const { summary, warnings } = await collected(server.url, { numEpisodes: 1 });
  expect(summary).toMatchObject({ kept: 0, dropped: 0, failed: 1 });
  expect(warnings).toEqual([expect.stringContaining("an error with no message")]);
});

it("a key is taken out of an observation's names, and out of an error that stops the run", async () => {
  const key = "correct-horse-battery";
  vi.stubEnv("OPENAI_API_KEY", key);
  onTestFinished(() => vi.unstubAllEnvs());
  await using server = await serving(
    defineEnvironment({
      name: "telltale",
      resetOptions: z.object({ level: z.literal(key).optional() }),
      action: z.object({}),
      observation: z.looseObject({}),
      reset: () => ({ observation: {} }),
      step: () => ({ observation: { [key]: 1, "half \ud83d": 2 }, reward: 1, done: true }),
    }),
  );
  const { episodes } = await collected(server.url, { numEpisodes: 1 });
  expect(episodes[0].tool_trace[0].result.data).toEqual({ "[redacted]": 1, "half \ufffd": 2 });
  await expect(collected(server.url, { resetOptions: { level: "x" } })).rejects.toThrow(
    /refused the reset.*\[redacted\]/,
  );
});

it("a sum too large for JSON is no reward", async () => {
  await using server = await serving(
    defineEnvironment({
      name: "lavish",
      action: z.object({}),
      observation: z.object({}),
      reset: () => ({ observation: {} }),
      step: () => ({ observation: {}, reward: Number.MAX_VALUE }),
    }),
  );
  expect((await collected(server.url, { numEpisodes: 1, reward: "sum" })).summary).toMatchObject({
    kept: 0,
    unscored: 1,
  });
});

it("stops when episode after episode fails", async () => {
  await using server = await serving(paying(() => Promise.reject(new Error("Broken."))));
  await expect(collected(server.url, { numEpisodes: 1000 })).rejects.toThrow(
    "20 episodes in a row failed. The last: Broken.",
  );
});

it("a server that goes away stops an evaluation, and the episodes that never began are not held against it", async () => {
  const server = await serving(
    paying((seed) => {
      if (seed === 1) void server.close();
      return 1;
    }),
  );
  const outputDir = folderWith();
  await expect(collected(server.url, { outputDir, eval: true, concurrency: 1 })).rejects.toThrow("Cannot connect");
  expect(idsIn(outputDir)).toEqual(ids(0, 1));
});

it("an episode that hangs fails at its time limit", async () => {
  await using server = await serving(paying(() => new Promise(() => {})));
  const { episodes } = await collected(server.url, { numEpisodes: 1, eval: true, episodeTimeout: 1 });
  expect(episodes[0].extra.error).toContain("over 1 s");
});

it("plays side by side, and within what a server admits", async () => {
  const waiting = [];
  const together = paying(
    () => new Promise((resolve) => waiting.push(resolve) === 3 && waiting.splice(0).map((go) => go(1))),
  );
  await using wide = await serving(together);
  expect((await collected(wide.url, { numEpisodes: 6, concurrency: 3 })).summary.kept).toBe(6);

  await using narrow = await serving(
    paying(() => new Promise((resolve) => setTimeout(resolve, 20, 1))),
    { maxSessions: 1 },
  );
  const { summary, warnings } = await collected(narrow.url, { numEpisodes: 6, concurrency: 3 });
  expect(summary).toMatchObject({ kept: 6, failed: 0 });
  expect(warnings).toEqual([expect.stringContaining("MAX_CONCURRENT_ENVS")]);
});

describe("what is played", () => {
  const resets = [];
  const game = defineEnvironment({
    name: "game",
    tasks: { train: ["a"], test: ["x", "y", "z"] },
    resetOptions: z.looseObject({ level: z.int().optional() }),
    action: z.object({ action_id: z.int(), game_name: z.string().optional() }),
    observation: z.object({ legal_actions: z.array(z.int()), game: z.string().optional() }),
    reset({ seed, task, options }) {
      resets.push({ seed, task, options });
      return { observation: { legal_actions: [4, 7, 9] } };
    },
    step: ({ action, stepCount }) => ({
      observation: { legal_actions: [2, 3], game: action.game_name },
      reward: 0.25,
      done: stepCount === 2,
    }),
  });
  async function play(options, name) {
    await using server = await serving(game);
    resets.length = 0;
    return await collected(name ?? server.url, { concurrency: 1, baseUrl: name && server.url, ...options });
  }
  const moves = ({ episodes }) =>
    episodes.map(({ tool_trace }) => tool_trace.map((call) => call.arguments.action_id).join());

  it("a group shares its task and seed, and a split is played in order", async () => {
    const { episodes, summary } = await play({ split: "test", groupSize: 2, seed: 5, resetOptions: { level: 2 } });
    expect(resets.map(({ seed, task }) => task + seed)).toEqual(["x5", "x5", "y6", "y6", "z7", "z7"]);
    expect(resets[0].options).toEqual({ level: 2 });
    expect(episodes[2]).toMatchObject({ task: { split: "test", index: 1 }, extra: { seed: 6, group: 1 } });
    expect(summary.reward).toMatchObject({ tasks: 3, mean: 0.25, pass_at_k: { 1: 0, 2: 0 } });
    await expect(play({ split: "tset" })).rejects.toThrow(/no tasks for --split tset.*train, test/);
    await expect(play({ resetOptions: { level: "high" } })).rejects.toThrow(/refused the reset.*level/);
  });

  it("--reward sum adds the steps up, and --max-turns cuts an episode short", async () => {
    expect((await play({ numEpisodes: 1, reward: "sum" })).episodes[0].reward).toBe(0.5);
    expect((await play({ numEpisodes: 1, maxTurns: 1 })).episodes[0]).toMatchObject({
      done: false,
      metrics: { truncated: true },
      extra: { truncated_by: ["turns"] },
    });
  });

  it("the random player's moves are legal, varied, and follow from the seed", async () => {
    const first = moves(await play({ provider: "random", groupSize: 10, numEpisodes: 10 }));
    expect(first.every((line) => /^[479],[23]$/.test(line))).toBe(true);
    expect(new Set(first).size).toBeGreaterThan(2);
    expect(moves(await play({ provider: "random", groupSize: 10, numEpisodes: 10, concurrency: 4 }))).toEqual(first);
  });

  it("the reference's two families keep their meaning", async () => {
    const run = await play({ numEpisodes: 1 }, "openspiel:tic_tac_toe");
    expect(moves(run)).toEqual(["4,2"]);
    expect(run.episodes[0].tool_trace[0]).toMatchObject({
      tool_name: "play_move",
      result: { data: { game: "tic_tac_toe" } },
    });
    await play({ numEpisodes: 1, datasetConfig: { max_terms: 3 } }, "reasoning_gym:chain_sum");
    expect(resets[0].options).toEqual({ dataset_name: "chain_sum", dataset_config: { max_terms: 3 }, size: 1 });
  });
});

it.each([
  ["wordle", { provider: "openai" }, "--model is required"],
  ["wordle", { model: "m" }, "--model needs a model server"],
  ["wordle", { agent: "true" }, "--agent needs a model server"],
  ["wordle", { agent: "true", provider: "anthropic", model: "m" }, "hosted APIs give none"],
  ["wordle", { capture: true, llmEndpoint: "http://x.test", model: "m", temperature: 0 }, "temperature 0"],
  ["wordle", { capture: true, llmEndpoint: "http://x.test", model: "m", eval: true }, "takes no --capture"],
  ["wordle", { provider: "oracle", llmEndpoint: "http://x.test", model: "m" }, "two players"],
  ["wordle", { provider: "oracle", player: "random" }, "two players"],
  ["wordle", { llmApi: "responses" }, "--llm-api is for OpenAI's APIs"],
  ["wordle", { tasks: "tasks.jsonl", split: "test" }, "both say what to play"],
  ["wordle", { tasks: "no-such.jsonl" }, "There is no task file"],
  ["wordle", { numEpisodes: 1e9 }, "--num-episodes is 1000000000"],
  ["wordle", { resetOptions: { seed: 1 } }, "cannot set seed"],
  ["wordle", { private: true }, "--private needs --push-to-hub"],
  ["wordle", { pushToHub: "a/b/c" }, "not a repository id"],
  ["wordle", { pushToHub: "a/b", allowSecret: ["results.jsonl"] }, "one line of one file"],
  ["wordl", {}, "There is no folder wordl"],
  ["src/typo", {}, "There is no folder src/typo"],
  ["openspiel:chess", {}, "needs --base-url"],
  ["package.json", {}, "is a file"],
])("%s with %j is refused, and writes nothing", async (target, options, message) => {
  const outputDir = join(folderWith(), "run");
  await expect(collected(target, { ...options, outputDir })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(message),
  });
  expect(existsSync(outputDir)).toBe(false);
});

it("the command prints a summary, and exits 1 if nothing could be played", async () => {
  await using server = await serving(
    paying((seed) => (seed > 99 ? Promise.reject(new Error("No.")) : Number(seed < 8))),
  );
  const cwd = folderWith();
  const { stdout, stderr, exitCode } = await openenv(
    ["collect", server.url.replace("//", "//me:hunter2@"), "-o", "run"],
    { cwd },
  );
  expect(stdout).toBe(`Episodes     10 of 10 kept in run
Mean reward  0.8 (95% interval 0.49 to 0.943, Wilson; 10 episodes of 10 tasks)
Passes       pass@1 0.8 (a reward of 1 or more)

  0 │████████ 2
  1 │██████████████████████████████ 8`);
  expect([exitCode, stderr.includes("10 of 10")]).toEqual([0, true]);
  expect(readJson(cwd, "run/metadata.json")).toMatchObject({ env: server.url, env_base_url: server.url });

  const failing = await openenv(["collect", server.url, "-o", "bad", "-n", "2", "--seed", "100", "--json"], { cwd });
  expect([failing.exitCode, JSON.parse(failing.stdout).failed]).toEqual([1, 2]);
});

it.each([
  ["--provider", "docker", "Use --sandbox docker."],
  ["--env", "constructor", "No such variable is set."],
])("%s %s is refused", async (flag, value, message) => {
  const { exitCode, stderr } = await openenv(["collect", "wordle", "-o", folderWith(), flag, value]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

describe("the Hub", () => {
  it("takes the kept episodes and their traces, and nothing else of the folder", async () => {
    await using hub = await startHub();
    await using server = await serving(parrot);
    await using engine = await startEngine(({ messages }) => calling("act", { word: wordIn(messages) }));
    const options = {
      llmEndpoint: engine.url,
      model: "tiny",
      capture: true,
      numEpisodes: 2,
      pushToHub: "games",
      private: true,
    };
    const access = { endpoint: hub.url, token: TOKENS.author };
    const { summary } = await collected(server.url, {
      ...options,
      hub: access,
      outputDir: folderWith({ "notes.txt": "Mine." }),
    });
    const repo = hub.repo("author/games", "dataset");
    expect([summary.dataset_url, repo.private]).toEqual([`${hub.url}/datasets/author/games`, true]);
    expect(Object.keys(repo.files()).sort()).toEqual([
      ".gitattributes",
      "README.md",
      "metadata.json",
      "results.jsonl",
      "traces/ep-000000.json",
      "traces/ep-000001.json",
    ]);

    const calls = engine.requests.length;
    for (const pushToHub of ["games", "author/games"]) {
      await expect(
        collected(server.url, { ...options, pushToHub, hub: { ...access, token: "hf_wrong" } }),
      ).rejects.toThrow("does not accept the token");
    }
    expect(engine.requests).toHaveLength(calls);
  });

  it("is sent nothing if an episode holds a secret", async () => {
    await using hub = await startHub();
    await using server = await serving(parrot);
    await using engine = await startEngine(() => ({
      content: ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_"),
    }));
    const options = { llmEndpoint: engine.url, model: "tiny", numEpisodes: 1, pushToHub: "author/games" };
    await expect(
      collected(server.url, { ...options, hub: { endpoint: hub.url, token: TOKENS.author } }),
    ).rejects.toThrow(/results\.jsonl:1.* holds a GitHub token/);
    expect(hub.repo("author/games", "dataset")).toBeUndefined();
  });

  it("a private Space is played by its id", async () => {
    await using hub = await startHub();
    await using server = await serving(paying(() => 1));
    const space = await hub.addRepo("author/game", { private: true });
    Object.defineProperty(space.runtime, "backend", { value: server.url });
    const { stdout } = await openenv(["collect", "author/game", "-o", "run", "-n", "2", "--json"], {
      cwd: folderWith(),
      env: hub.env,
    });
    expect(JSON.parse(stdout)).toMatchObject({ kept: 2, reward: { mean: 1 } });
  });
});
