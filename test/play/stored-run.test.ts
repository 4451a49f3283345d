import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { openRun } from "../../src/play/stored-run/run.js";
import { connect } from "../../src/runtime/index.js";
import { startEngine } from "../rollout/model-servers.js";
import { playStoredRun, walk, walker } from "../rollout/stored-runs.js";
import { collected, serving } from "../rollout/support.js";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";

const server = await serving(walk);
afterAll(() => server.close());

const released = (name) => join(REPOSITORY, "test/rollout/stored/v1", name);

async function episodesOf(path, options) {
  const episodes = [];
  for await (const episode of openRun(path).episodes(options)) episodes.push(episode);
  return episodes;
}

const START = { from: 1, seed: 0, episode_id: "ep-000000" };
const [FORWARD, JUMP, STOP] = [
  { kind: "go forward", steps: 1 },
  { type: "call_tool", tool_name: "jump.once", arguments: { far: 1 } },
  { kind: "stop" },
];

it("gives the reset and the actions as they were sent", async () => {
  await using engine = await startEngine(walker);
  const options = { llmEndpoint: engine.url, model: "tiny", numEpisodes: 1, resetOptions: { from: 1 } };
  const [episode] = await episodesOf((await collected(server.url, options)).folder);
  expect(episode).toMatchObject({ actions: "exact", start: START, reward: 1, done: true });
  expect(episode.steps.map(({ action }) => action)).toEqual([
    FORWARD,
    undefined,
    { ...FORWARD, steps: "far" },
    JUMP,
    STOP,
  ]);
});

it("gives the action that the environment failed on", async () => {
  const episodes = await episodesOf((await playStoredRun("evaluation", folderWith())).folder);
  expect(episodes[5].steps).toMatchObject([{ action: { roll: expect.any(Number) }, error: "The die fell." }]);
});

it("recovers the actions of a run that stored none, and they earn its rewards again", async () => {
  await using client = await connect(server.url);
  const environment = { actionSchema: (await client.schema()).action, tools: await client.listTools() };
  const [{ actions, start, steps }] = await episodesOf(released("walk"), { environment });
  const sent = steps.filter(({ action }) => action);
  expect([actions, start, sent.map(({ action }) => action)]).toEqual(["recovered", START, [FORWARD, JUMP, STOP]]);
  await client.reset(start);
  for (const { action, reward } of sent) expect((await client.step(action)).reward).toBe(reward);
  expect(sent.at(-1).reward).toBe(1);

  const [undescribed] = await episodesOf(released("walk"));
  expect([undescribed.actions, undescribed.steps.some(({ action }) => action)]).toEqual(["unknown", false]);
});

it("reads a released run's facts, and its dropped episodes too", async () => {
  expect(openRun(join(released("training"), "results.jsonl"))).toMatchObject({
    folder: released("training"),
    package: { name: "dice", version: "1.0.0", dataset_version: null },
    model: "tiny",
    measure: "last",
    scoring: { range: [0, 1], passReward: 1, isEval: false },
  });
  const episodes = await episodesOf(released("training"));
  expect(episodes.map(({ task, reward, dropped }) => [task.index, reward, dropped])).toEqual([
    [0, 1, false],
    [1, 0.5, false],
    [4, 0, false],
    [2, -1, true],
    [3, null, true],
  ]);
});

it("says so where the work was done inside a Harbor task's sandbox", async () => {
  const metadata = {
    env: "tasks",
    num_episodes_requested: 1,
    provider: "oracle",
    settings: { environment: "1 Harbor task, 0" },
  };
  const folder = folderWith({
    "metadata.json": JSON.stringify(metadata),
    "results.jsonl": '{"episode_id": "a", "task": {"task_id": "sort"}, "extra": {"actions": []}}',
  });
  expect(await episodesOf(folder)).toMatchObject([{ actions: "incomplete" }]);
});

it("leaves out a line that is still being written, says so, and changes nothing", async () => {
  const path = join((await playStoredRun("evaluation", folderWith(), 2)).folder, "results.jsonl");
  appendFileSync(path, '{"episode_id": "ep-0');
  const [before, events] = [readFileSync(path), []];
  expect(await episodesOf(path, { onProgress: (event) => events.push(event.text) })).toHaveLength(2);
  expect([events, readFileSync(path)]).toEqual([[expect.stringContaining("is unfinished")], before]);
});

it("refuses what is no run", () => {
  expect(() => openRun(folderWith())).toThrow("is not a run");
  expect(() => openRun(join(folderWith(), "typo"))).toThrow("There is no folder");
});
