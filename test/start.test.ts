import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { openenv } from "./support/cli.js";
import { folderWith } from "./support/folders.js";

const help = async (cache) => {
  const { exitCode, stdout, stderr } = await openenv(["--help"], { env: { OPENENV_CACHE_DIR: cache } });
  return { exitCode, stdout, stderr };
};
const keptFiles = (cache) =>
  readdirSync(cache, { recursive: true })
    .map((name) => join(cache, name))
    .filter((path) => statSync(path).isFile());

it("keeps the bytecode of a first run, and uses it as it is in the next", async () => {
  const cache = folderWith();
  const first = await help(cache);
  expect(first).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("openenv init my-env"), stderr: "" });
  const identities = () => keptFiles(cache).map((path) => statSync(path).ino);
  const before = identities();
  expect(before.length).toBeGreaterThan(0);
  expect(await help(cache)).toEqual(first);
  expect(identities()).toEqual(before);
});

it.each([
  ["empty", (bytes) => bytes.subarray(0, 0)],
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["zeroed from the middle", (bytes) => bytes.fill(0, bytes.length >> 1)],
])("replaces bytecode that is %s", async (_, damage) => {
  const cache = folderWith();
  const first = await help(cache);
  const damaged = keptFiles(cache).map((path) => {
    writeFileSync(path, damage(readFileSync(path)));
    return [path, readFileSync(path)];
  });
  expect(await help(cache)).toEqual(first);
  for (const [path, bytes] of damaged) expect(readFileSync(path).equals(bytes)).toBe(false);
});

it("runs where no cache can be written", async () => {
  const notAFolder = join(folderWith({ file: "" }), "file");
  expect(await help(notAFolder)).toEqual(await help(folderWith()));
});

it("removes the bytecode of installations long gone, and nothing else", async () => {
  const cache = folderWith({ "bytecode/1-2.5-v18.0.0-x64-help/main": "", "bytecode/mine/notes.txt": "" });
  const folder = join(cache, "bytecode");
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
  await help(cache);
  expect(readdirSync(folder).filter((name) => !name.includes(process.version))).toEqual(["mine"]);
});
