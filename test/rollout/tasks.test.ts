import { join } from "node:path";
import { afterAll, beforeEach, expect, it } from "vitest";
import { z } from "zod";
import { readTaskFile, taskFileText } from "../../src/play/task-file.js";
import { defineEnvironment } from "../../src/runtime/index.js";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { collected, paying, serving } from "./support.js";

const resets = [];
const server = await serving(
  defineEnvironment({
    name: "mixed",
    tasks: { train: ["easy", "hard", "even", "other"] },
    action: z.object({}),
    observation: z.object({}),
    reset({ task, seed }) {
      resets.push(`${task} ${seed}`);
      return { state: { reward: { easy: 1, even: resets.length % 2 }[task] ?? 0 }, observation: {} };
    },
    step: ({ state: { reward } }) => ({ observation: {}, reward, done: true }),
  }),
);
afterAll(() => server.close());
beforeEach(() => {
  resets.length = 0;
});

const row = (index, more) => ({ task: { split: "train", index }, ...more });
const fileOf = (...entries) => join(folderWith({ "tasks.jsonl": taskFileText(entries) }), "tasks.jsonl");
const run = (options) => collected(server.url, { concurrency: 1, ...options });

it("says which tasks are worth training on, in files that --tasks plays", async () => {
  const cwd = folderWith();
  const collect = (...flags) => openenv(["collect", server.url, "-k", "2", "--concurrency", "1", ...flags], { cwd });
  const { stdout } = await collect("-o", "run", "--split", "train");
  expect(stdout).toContain("Groups       3 of 4 give no gradient (75%, in which all rewards agree)");
  expect(stdout).toContain("Tasks        1 worth training, 1 too easy, 2 too hard");
  const read = (name) => readTaskFile(join(cwd, `run/difficulty/${name}.jsonl`));
  expect((await read("all")).map(({ pass_rate }) => pass_rate)).toEqual([1, 0, 0.5, 0]);
  expect((await read("too-hard")).map(({ name }) => name)).toEqual(["train/1", "train/3"]);
  expect(await read("too-easy")).toEqual([
    row(0, { name: "train/0", difficulty: "too-easy", episodes: 2, pass_rate: 1, mean_reward: 1 }),
  ]);
  resets.length = 0;
  await collect("-o", "next", "--tasks", "run/difficulty/worth-training.jsonl");
  expect(resets).toEqual(["even 0", "even 0"]);
});

it("lists a task that the seed chooses by its seed and the run's reset options", async () => {
  await using seeded = await serving(paying((seed) => seed - 7));
  const options = { seed: 7, groupSize: 2, numEpisodes: 4, resetOptions: { level: 2 } };
  const { folder } = await collected(seeded.url, options);
  const tasks = join(folder, "difficulty/too-easy.jsonl");
  const { episodes } = await collected(seeded.url, { tasks });
  expect(episodes).toMatchObject([{ reward: 1, extra: { task_name: "seed 8", reset: { level: 2, seed: 8 } } }]);
});

it("plays a file in order, less its bad tasks, and says how many those are", async () => {
  const tasks = fileOf(row(3), row(0, { status: "bad" }), row(1, { status: "warning" }));
  const flags = ["-o", folderWith(), "--tasks", tasks, "--concurrency", "1", "--json"];
  const { stdout, stderr } = await openenv(["collect", server.url, ...flags]);
  expect(resets).toEqual(["other 0", "hard 1"]);
  expect(stderr).toContain("Leaving out 1 bad task of the 3");
  expect(JSON.parse(stdout)).toMatchObject({ requested: 2, tasks_left_out: 1 });
});

it("refuses a file with nothing to play, and names a task that the environment refuses", async () => {
  await expect(run({ tasks: fileOf() })).rejects.toThrow("lists no tasks");
  await expect(run({ tasks: fileOf(row(0, { status: "bad" })) })).rejects.toThrow("is marked as bad");
  await expect(run({ tasks: fileOf(row(99)) })).rejects.toThrow(/^Task train\/99 of .* refused the reset/);
});

it("goes on across a changed list only when asked, and then plays just the tasks that it lacks", async () => {
  const { folder: outputDir } = await run({ tasks: fileOf(row(0), row(1)), groupSize: 2 });
  const options = { outputDir, groupSize: 2 };
  expect((await run({ ...options, tasks: fileOf(row(0, { status: "ok" }), row(1)) })).summary.played).toBe(0);
  const tasks = fileOf(row(1), row(3), row(0, { status: "bad" }), row(2));
  await expect(run({ ...options, tasks })).rejects.toThrow("the list of tasks has changed (2 tasks then, 3 tasks now)");
  await expect(run({ ...options, tasks: fileOf(row(1), row(0)) })).rejects.toThrow("the list of tasks has changed");
  await expect(run(options)).rejects.toThrow("no --tasks now");

  resets.length = 0;
  const { summary, episodes } = await run({ ...options, tasks, allowChanges: true });
  expect(resets).toEqual(["other 1", "other 1", "even 2", "even 2"]);
  expect(summary).toMatchObject({ requested: 6, kept: 6, reward: { tasks: 3 } });
  expect(new Set(episodes.map(({ episode_id }) => episode_id)).size).toBe(8);
  expect((await run({ ...options, tasks })).summary).toMatchObject({ played: 0, kept: 6 });
});
