import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, it } from "vitest";
import { validateMany } from "../../src/validation/engine/many.js";
import { writeBundle } from "../../src/validation/reporters/bundle.js";
import { folderWith } from "../support/folders.js";
import { sound } from "./samples.js";

const targets = Array.from({ length: 20 }, (_, index) => String(index));

it("works on no more targets at once than it is allowed", async () => {
  let [running, most] = [0, 0];
  const work = async (target) => {
    most = Math.max(most, ++running);
    for (let turn = Number(target); turn < 22; turn++) await nextTurn();
    running--;
    if (target === "4") throw new TypeError("a bug");
    return target;
  };
  const attempts = await validateMany(targets, work, { jobs: 3 });
  expect(most).toBe(3);
  expect(attempts.map(({ result, error }) => result ?? error.exitCode)).toEqual(targets.with(4, 3));
});

it("starts nothing after an abort, and still accounts for every target", async () => {
  const interrupt = new AbortController();
  const work = async (target) => target === "1" && interrupt.abort();
  const attempts = await validateMany(targets, work, { jobs: 1, signal: interrupt.signal });
  expect(attempts.map((attempt) => "error" in attempt)).toEqual(targets.map((_, index) => index > 1));
});

it("keeps every artifact inside the bundle, under a name of its own", async () => {
  const folder = folderWith();
  const artifacts = { "../out": "1", "t/a:b": "2", "t/A?b": "3", SHA256SUMS: "4" };
  await writeBundle(join(folder, "bundle"), [sound({ artifacts })]);
  const listed = readFileSync(join(folder, "bundle", "SHA256SUMS"), "utf8").match(/(?<= {2}).+/g);
  expect(listed).toEqual(["_/out", "_SHA256SUMS", "report.json", "t/_A_b", "t/a_b"]);
  expect(listed.every((name) => existsSync(join(folder, "bundle", name)))).toBe(true);
  expect(readdirSync(folder)).toEqual(["bundle"]);
});
