import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { describeFaults, resultOf, validateFiles } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "static.task_distribution_pinning";

describeFaults(ID);

it("has no row when no tasks are declared", async () => {
  const files = servedPackage({ validation: { task_distribution: undefined } });
  const { report } = await validateFiles(files, { level: "static", skipBuild: true });
  expect(report.results.map(({ check_id }) => check_id)).not.toContain(ID);
});

it.each([
  ["dataset_version", "1.2.0", "pass"],
  ["dataset_version", "v3", "pass"],
  ["dataset_version", "2026-03-01", "pass"],
  ["dataset_version", "latest", "fail"],
  ["dataset_version", "", "fail"],
  ["dataset_version", ">=1.0", "fail"],
  ["dataset_version", "1.x", "fail"],
  ["dataset_version", "openai/gsm8k", "fail"],
  ["dataset_version", "refs/heads/release-2", "fail"],
  ["generator_model", "gpt-4o-2024-08-06", "pass"],
  ["generator_model", "org/model-7b@4f9c2ab", "pass"],
  ["generator_model", "org/model-7b", "fail"],
  ["generator_model", "org/model-7b@main", "fail"],
])("%s %j: %s", async (key, value, status) => {
  const files = servedPackage({ validation: { task_distribution: { [key]: value } } });
  expect((await resultOf(ID, files)).status).toBe(status);
});

it.each([
  ["data/tasks.jsonl", "as pinned", []],
  ["data/tasks.jsonl", "edited", ["pinning.data_changed"]],
  ["org/set", "edited", []],
  ["../tasks.jsonl", "edited", []],
])("a digest of %s, with the data %s: %j", async (name, content, codes) => {
  const digestOf = (text) => createHash("sha256").update(text).digest("hex");
  const task_distribution = { dataset_version: `${name}@sha256:${digestOf("as pinned")}` };
  const files = servedPackage({ validation: { task_distribution }, files: { "data/tasks.jsonl": content } });
  const { status, measured } = await resultOf(ID, files);
  expect(status).toBe(codes.length > 0 ? "fail" : "pass");
  const faults = measured.findings.filter(({ level }) => level === "fault");
  expect(faults).toMatchObject(codes.map((code) => ({ code, fix: expect.stringContaining(digestOf(content)) })));
});

it.each([
  ["server/tasks.py", 'rows = load_dataset("org/sums", split="train")', undefined, "fail"],
  ["server/tasks.py", 'rows = load_dataset("org/sums", revision="4f9c2ab")', { dataset_version: "4f9c2ab" }, "pass"],
  ["Dockerfile", "FROM node:22-slim\nRUN hf download org/sums --repo-type dataset", { generator_seed: 1 }, "fail"],
  ["server/tasks.py", 'rows = load_dataset("json", data_files="tasks.json")', undefined, "skip"],
  ["server/tasks.py", '# rows = load_dataset("org/sums")', undefined, "skip"],
  ["train.py", 'rows = load_dataset("org/sums")', undefined, "skip"],
])("%s with %j, pinned by %j: %s", async (file, text, task_distribution, status) => {
  const files = servedPackage({ validation: { task_distribution }, files: { [file]: text } });
  expect((await resultOf(ID, files)).status).toBe(status);
});
