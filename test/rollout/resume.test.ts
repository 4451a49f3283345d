import { appendFileSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeEach, expect, it } from "vitest";
import { collect } from "../../src/rollout/collect.js";
import { Journal } from "../../src/rollout/store/journal.js";
import { lockFolder } from "../../src/rollout/store/lock.js";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { PATIENTLY } from "../support/sandboxes.js";
import { collected, ids, idsIn, parrot, paying, serving } from "./support.js";

let pay: (seed: number) => unknown;
const played = [];
const server = await serving(paying((seed) => played.push(seed) && pay(seed)));
afterAll(() => server.close());
beforeEach(() => {
  pay = () => 1;
});

function run(options) {
  played.length = 0;
  return collected(server.url, { numEpisodes: 4, concurrency: 1, ...options });
}

it.each(["SIGKILL", "SIGINT"])("after %s, a run goes on with no episode lost or doubled", async (signal) => {
  pay = (seed) => (seed === 1 || seed > 3 ? new Promise(() => {}) : 1);
  const outputDir = folderWith();
  const child = openenv(["collect", server.url, "-o", outputDir, "-n", "6", "--concurrency", "2"]);
  await expect.poll(() => idsIn(outputDir), PATIENTLY).toEqual(ids(0, 2, 3));
  await expect(run({ outputDir })).rejects.toThrow(`Another run is writing to ${outputDir} (process ${child.pid})`);
  child.kill(signal);
  expect((await child).exitCode).toBe(signal === "SIGINT" ? 130 : undefined);

  pay = () => 1;
  const { summary } = await run({ outputDir, numEpisodes: 6 });
  expect(played).toEqual([1, 4, 5]);
  expect(idsIn(outputDir)).toEqual(ids(0, 1, 2, 3, 4, 5));
  expect(summary).toMatchObject({ played: 3, kept: 6, reward: { episodes: 6 } });
  expect(readdirSync(outputDir).sort()).toEqual(["metadata.json", "results.jsonl"]);
});

it("plays a failed episode again, and never a dropped one", async () => {
  pay = (seed) => (seed === 3 ? Promise.reject(new Error("No.")) : [1, -1, null][seed]);
  const { folder: outputDir } = await run();
  pay = () => 1;
  expect((await run({ outputDir })).summary).toMatchObject({ kept: 2, dropped: 2, failed: 0 });
  expect(played).toEqual([3]);
});

it("plays the episode of a torn last line again", async () => {
  const { folder: outputDir } = await run();
  const path = join(outputDir, "results.jsonl");
  const whole = readFileSync(path, "utf8");
  writeFileSync(path, whole.slice(0, -30));
  expect((await run({ outputDir })).warnings).toEqual([expect.stringContaining("cut short")]);
  expect(readFileSync(path, "utf8")).toBe(whole);
});

it("a file cut at any byte keeps its whole lines, and takes more", async () => {
  const path = join(folderWith(), "results.jsonl");
  async function read(journal) {
    const seen = [];
    for await (const [record] of journal.read()) seen.push(record.episode_id);
    return seen;
  }
  const texts = fc.array(fc.string({ unit: "grapheme" }), { minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(texts, fc.nat(), fc.nat(3), async (names, place, zeros) => {
      const lines = [...names, "x".repeat(70_000)].reverse().map((episode_id) => JSON.stringify({ episode_id }));
      const bytes = Buffer.from(lines.join("\n"));
      const left = bytes.subarray(0, bytes.length - (place % 120));
      writeFileSync(path, Buffer.concat([left, Buffer.alloc(zeros)]));
      const surviving = `${left}${zeros ? "\0" : ""}`.split("\n").filter((line) => lines.includes(line));
      const journal = new Journal(path);
      await read(journal);
      journal.repair();
      journal.append('{"episode_id": "next"}');
      expect(await read(new Journal(path))).toEqual([...surviving.map((line) => JSON.parse(line).episode_id), "next"]);
    }),
    { seed: 9, numRuns: 60 },
  );
});

it("reads files that an editor has saved, and refuses those that are damaged", async () => {
  const { folder: outputDir } = await run({ numEpisodes: 2 });
  const path = join(outputDir, "results.jsonl");
  const whole = readFileSync(path, "utf8");
  for (const file of [path, join(outputDir, "metadata.json")]) {
    writeFileSync(file, `\uFEFF${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
  }
  expect(await collect(server.url, { outputDir, numEpisodes: 3 })).toMatchObject({ played: 1, kept: 3 });

  for (const [content, message] of [
    [`{"episode_id": "ep-0\n${whole}`, "results.jsonl:1 is not an episode"],
    [`${whole}Some notes`, "results.jsonl:3 is not an episode"],
    [`${whole}{"id": 1}\n`, "results.jsonl:3 is not an episode"],
    [Buffer.from(`\uFEFF${whole}`, "utf16le"), "results.jsonl:1 is not an episode"],
    [Buffer.from(whole.replace("paying", "café"), "latin1"), "results.jsonl:1 is not an episode"],
    [whole.replaceAll("\n", "\r"), "results.jsonl:1 is not an episode"],
    [whole.replaceAll("\n", ""), "results.jsonl:1 is not an episode"],
    [whole.replace(/}\n$/, ",}"), "results.jsonl:2 is not an episode"],
    [whole.replace(/}\n$/, "\n"), "results.jsonl:2 is not an episode"],
    [`${whole}{"episode_id": "ep-000002", "reward": NaN}\n`, "results.jsonl:3: reward is NaN"],
    [`[${whole.trim().replace("\n", ",")}]`, "results.jsonl:1 is not an episode"],
    [whole.replace('"reward":1', '"reward":"1"'), 'results.jsonl:1: reward is "1", which is not a finite number'],
    [whole.replace('"seed":1', '"seed":"1"'), 'results.jsonl:2: extra.seed is "1"'],
  ]) {
    writeFileSync(path, content);
    await expect(run({ outputDir })).rejects.toThrow(message);
    expect(readFileSync(path)).toEqual(Buffer.from(content));
  }
});

it("reads null as a missing key, as tools that rewrite the file as a table mean it", async () => {
  const { folder: outputDir } = await run();
  const path = join(outputDir, "results.jsonl");
  writeFileSync(path, readFileSync(path, "utf8").replaceAll('"extra":{', '"extra":{"error":null,"dropped":null,'));
  expect((await run({ outputDir })).summary).toMatchObject({ played: 0, kept: 4, failed: 0 });
});

it("reads the bare NaN and Infinity that the reference writes", async () => {
  const line = '{"episode_id": "ep-000000", "reward": 0.5, "artifacts": {"final_state": [NaN, -Infinity]}}';
  const { played, reward } = await collect(server.url, {
    outputDir: folderWith({ "results.jsonl": line }),
    numEpisodes: 2,
  });
  expect([played, reward.mean]).toEqual([1, 0.75]);
});

it("refuses to mix runs, and changes nothing then", async () => {
  const { folder: outputDir } = await run();
  const stored = () => readdirSync(outputDir).map((file) => readFileSync(join(outputDir, file), "utf8"));
  const before = stored();
  await expect(run({ outputDir, provider: "random" })).rejects.toThrow('provider was "scripted", and is now "random"');
  await expect(run({ outputDir, eval: true })).rejects.toThrow("eval was false, and is now true");
  await expect(run({ outputDir, seed: 7 })).rejects.toThrow("the seed of ep-000000 was 0, and is now 7");
  await using other = await serving(parrot);
  await expect(collected(other.url, { outputDir })).rejects.toThrow(/environment was "paying@.*now "parrot@/);
  expect(stored()).toEqual(before);

  expect((await run({ outputDir, seed: 7, episodeIdPrefix: "more" })).episodes).toHaveLength(8);
  await expect(run({ outputDir: folderWith({ "metadata.json": '{"mine": 1}' }) })).rejects.toThrow(
    "not the metadata of a run: it has no env",
  );
  await expect(run({ outputDir: folderWith({ "metadata.json": '{"env": "a",}' }) })).rejects.toThrow("not valid JSON");
});

it("--no-resume sets the earlier run aside, each time under a new name", async () => {
  const { folder: outputDir } = await run();
  appendFileSync(join(outputDir, "results.jsonl"), "damage\n");
  await run({ outputDir, resume: false, numEpisodes: 2, provider: "random" });
  expect((await run({ outputDir, resume: false, numEpisodes: 1 })).episodes).toHaveLength(1);
  const backups = readdirSync(outputDir).filter((file) => /^results\.\d{8}T\d{6}Z(\.\d)?\.bak\.jsonl$/.test(file));
  expect(backups.map((file) => readFileSync(join(outputDir, file), "utf8").split("\n").length - 1).sort()).toEqual([
    2, 5,
  ]);
});

it("a lock from another machine holds until it falls silent, and then admits one run only", async () => {
  const folder = folderWith({ ".collect-far.lock": '{"org.openenv.owner.machine": "far"}' });
  await expect(lockFolder(folder)).rejects.toThrow("another machine");
  utimesSync(join(folder, ".collect-far.lock"), 0, 0);
  const outcomes = await Promise.allSettled([lockFolder(folder), lockFolder(folder)]);
  const held = outcomes.flatMap(({ value }) => value ?? []);
  expect(held.length).toBeLessThanOrEqual(1);
  await held[0]?.[Symbol.asyncDispose]();
  await (await lockFolder(folder))[Symbol.asyncDispose]();
  expect(readdirSync(folder)).toEqual([]);
});
