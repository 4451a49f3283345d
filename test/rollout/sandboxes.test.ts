import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { openProvider } from "../../src/sandbox/providers.js";
import { resultOf, validateFiles } from "../catalogue/run.js";
import { IS_SORTED, SOLVE, taskPackage, verifier } from "../catalogue/task-package.js";
import { openenv, REPOSITORY } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";
import { calling, startEngine } from "./model-servers.js";
import { collected, episodesIn, readJson } from "./support.js";

const build = { network: process.env.OPENENV_BUILD_NETWORK };

/** A real provider that remembers what it made. */
async function watched(kind) {
  const provider = await openProvider(kind, { build });
  const create = provider.create.bind(provider);
  const made = [];
  provider.create = async (spec, options) => {
    const sandbox = await create(spec, options);
    made.push({ sandbox, spec });
    return sandbox;
  };
  const left = async () => (await provider.list()).filter(({ id }) => made.some(({ sandbox }) => sandbox.id === id));
  return { provider, made, left };
}

describe("a folder", () => {
  it("is played as the first example of the docs shows", async () => {
    const page = readFileSync(join(REPOSITORY, "docs/rollouts.md"), "utf8");
    const [, line, shown] = /```console\n\$ openenv (.+)\n([^`]+)\n```/.exec(page);
    const cwd = folderWith();
    expect((await openenv([...line.split(" "), "--sandbox", "process"], { cwd })).stdout).toBe(shown);
    const [{ messages, tool_trace }] = episodesIn(join(cwd, "runs/oracle"));
    expect(messages[1]).toEqual({ role: "assistant", content: tool_trace[0].arguments.message });
  });

  it("is never run unconfined because the engine is away", async () => {
    const cwd = folderWith();
    const { exitCode, stderr } = await openenv(["collect", "echo", "-o", "run"], {
      cwd,
      env: { DOCKER_HOST: `unix://${cwd}/none.sock` },
    });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("--sandbox process")]);
  });

  it("reuses a sandbox unless told to isolate, and starts none for a finished run", async () => {
    const { provider: sandbox, made, left } = await watched("process");
    const options = { sandbox, numEpisodes: 3, concurrency: 1, maxTurns: 1, env: { LEVEL: "2" } };
    const { folder: outputDir } = await collected("echo", options);
    await collected("echo", { ...options, outputDir });
    expect(made.map(({ spec }) => spec.env.LEVEL)).toEqual(["2"]);
    await collected("echo", { ...options, isolate: true, numEpisodes: 2 });
    expect(made.length).toBeGreaterThanOrEqual(3);
    expect(await left()).toEqual([]);
  });

  it("gets a new sandbox when its server dies", async () => {
    const { provider: sandbox, made } = await watched("process");
    let isFirst = true;
    await using model = await startEngine(async () => {
      if (isFirst) await made[0].sandbox.stop();
      isFirst = false;
      return { content: "[crane]" };
    });
    const { summary } = await collected("wordle", {
      sandbox,
      numEpisodes: 3,
      concurrency: 1,
      reward: "last",
      llmEndpoint: model.url,
      model: "tiny",
    });
    expect([summary.failed, summary.kept, made.length]).toEqual([1, 2, 2]);
  });

  it("is recorded, and is not resumed across a change to its files unasked", async () => {
    const root = folderWith();
    cpSync(join(REPOSITORY, "dist/envs/wordle"), root, { recursive: true });
    const manifest = parse(readFileSync(join(root, "openenv.yaml"), "utf8"));
    manifest.validation.task_distribution = { dataset_version: "v7" };
    writeFiles(root, { "openenv.yaml": stringify(manifest), "data/train.jsonl": "1", "tasks.jsonl": '{"task": {}}' });
    const outputDir = join(root, "runs/a");
    const options = { sandbox: "process", outputDir, numEpisodes: 1, tasks: join(root, "tasks.jsonl") };
    await collected(root, options);
    expect(readJson(outputDir, "metadata.json")).toMatchObject({
      package: { name: "wordle", version: "0.1.0", dataset_version: "v7", source_digest: expect.any(String) },
      reward_range: [0, 1],
    });
    cpSync(outputDir, join(root, "runs/b"), { recursive: true });
    writeFiles(root, { ".cache/x": "", "tasks.jsonl": '{"task": {}, "status": "ok"}' });
    expect((await collected(root, options)).summary.played).toBe(0);

    writeFiles(root, { "data/train.jsonl": "2" });
    await expect(collected(root, options)).rejects.toMatchObject({
      message: expect.stringContaining("the package's files have changed (modified: data/train.jsonl)"),
      fix: expect.stringContaining("--allow-changes"),
    });
    await collected(root, { ...options, allowChanges: true });
    await collected(root, options);
    expect(readJson(outputDir, "metadata.json").changes).toHaveLength(1);
  });

  it("with no oracle says so", async () => {
    await expect(collected("echo", { provider: "oracle", sandbox: "process" })).rejects.toThrow("declares no oracle");
  });
});

describeWith([engine], "in Docker", () => {
  it("the oracle plays a folder, and the folder's image can be played by name", async () => {
    const { provider: sandbox, made, left } = await watched("docker");
    const { summary } = await collected("wordle", {
      sandbox,
      build,
      provider: "oracle",
      numEpisodes: 2,
      concurrency: 1,
    });
    expect(summary.reward).toMatchObject({ episodes: 2, mean: 1 });
    expect(made.map(({ spec }) => spec.profile)).toEqual(["served", "served"]);
    const byImage = await collected(made[0].spec.image, { sandbox, numEpisodes: 1 });
    expect(byImage.episodes).toMatchObject([{ done: true }]);
    expect(await left()).toEqual([]);
  });

  const tasks = () => {
    const folder = folderWith();
    writeFiles(join(folder, "sort"), taskPackage());
    writeFiles(join(folder, "unscored"), taskPackage({ test: "#!/bin/bash\nexit 1\n" }));
    return folder;
  };

  it("the oracle plays every Harbor task of a folder, and one with no verdict is dropped", async () => {
    const { summary, episodes, folder } = await collected(tasks(), { build, provider: "oracle" });
    expect(summary).toMatchObject({ requested: 2, kept: 1, unscored: 1 });
    expect(episodes).toMatchObject([{ task: { task_id: "sort" }, reward: 1, done: true }]);
    expect(episodesIn(folder, "dropped.jsonl")).toMatchObject([{ task: { task_id: "unscored" }, reward: null }]);
  });

  it("the reset options choose a folder's task", async () => {
    const options = { build, provider: "oracle", numEpisodes: 2, resetOptions: { task_id: "sort" } };
    const { summary, episodes } = await collected(tasks(), options);
    expect([summary.unscored, episodes.map(({ reward }) => reward)]).toEqual([0, [1, 1]]);
  });

  it("a solution that falls short is warned of", async () => {
    const task = folderWith(taskPackage({ solve: "#!/bin/sh\n" }));
    const { warnings } = await collected(task, { build, provider: "oracle", numEpisodes: 1 });
    expect(warnings).toEqual([expect.stringContaining("earned 0, less than the maximum")]);
  });

  it("a solution that plants a file among the tests earns what it does in `validate`", async () => {
    const files = taskPackage({
      solve: `${SOLVE}mkdir /tests && touch /tests/planted\n`,
      test: verifier(`[ ! -e /tests/planted ] && ${IS_SORTED}`),
    });
    const [{ measured }, { episodes }] = await Promise.all([
      resultOf("semantic.oracle_max", files, { provider: "docker" }),
      collected(folderWith(files), { build, provider: "oracle", numEpisodes: 1 }),
    ]);
    expect([measured.rewards, episodes[0].reward]).toEqual([[1, 1], 1]);
  });

  it("a verifier that cannot download its runner gives no reward, and `validate` blames no solution", async () => {
    const install = "npm install -g --fetch-retries 0 --registry http://127.0.0.1:9 test-runner";
    const files = taskPackage({ test: verifier(`${install}; test-runner`) });
    const only = ["semantic.oracle_max", "semantic.verifier_portability"];
    const [{ report }, { summary }] = await Promise.all([
      validateFiles(files, { provider: "docker", only }),
      collected(folderWith(files), { build, provider: "oracle", numEpisodes: 1 }),
    ]);
    expect(summary).toMatchObject({ kept: 0, unscored: 1 });
    expect(only.map((id) => report.results.find(({ check_id }) => check_id === id))).toMatchObject([
      { status: "skip" },
      { status: "fail", measured: { findings: [{ code: "verifier.downloads" }] } },
    ]);
  });

  it("a model works in a task's terminal, and is tested when it stops", async () => {
    const replies = [
      calling("run_command", { command: "ls; exit 4" }),
      calling("run_command", { command: SOLVE }),
      { content: "Done." },
    ];
    await using model = await startEngine(() => replies.shift());
    const options = { build, llmEndpoint: model.url, model: "tiny", numEpisodes: 1 };
    const [{ reward, messages }] = (await collected(join(tasks(), "sort"), options)).episodes;
    expect([reward, messages[2].content]).toEqual([1, "numbers.txt\n\n[exit code 4]"]);
  });

  it("an agent runs inside a task that has no network, with its tokens captured and the reward attached", async () => {
    const agent = `const { env } = process;
      fetch(env.OPENAI_BASE_URL + "/chat/completions", {
        method: "POST",
        headers: { authorization: "Bearer " + env.OPENAI_API_KEY },
        body: JSON.stringify({ messages: [{ role: "user", content: require("fs").readFileSync(0, "utf8") }] }),
      }).then((reply) => reply.json()).then(({ choices }) => console.log(choices[0].message.content));`;
    const files = { "environment/agent.js": agent };
    const task = folderWith(
      taskPackage({ steps: "COPY agent.js /agent.js", toml: 'network_mode = "no-network"', files }),
    );
    await using model = await startEngine(() => ({ content: SOLVE }));
    const options = { build, llmEndpoint: model.url, model: "tiny", numEpisodes: 1, agent: "node /agent.js | bash" };
    const { episodes, folder, warnings } = await collected(task, options);
    expect([warnings, episodes[0]?.reward]).toEqual([[], 1]);
    expect(episodes[0].messages[0].content).toMatch(/^Write the numbers/);
    expect(readJson(folder, episodes[0].artifacts.training_trace).turns).toHaveLength(1);
  });
});
