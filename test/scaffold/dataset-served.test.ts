import { appendFileSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { scaffold } from "../../src/scaffold/scaffold.js";
import { adapted, block, linesOf } from "../docs/blocks.js";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { describeWith, reference, referenceBin } from "../support/peers.js";
import { serving } from "./serving.js";

const PAGE = "docs/datasets.md";
const python = referenceBin("python");
const env = { PATH: dirname(python) + delimiter + process.env.PATH };
const sample = async (grading) =>
  (await scaffold({ name: "quiz", template: "dataset", grading, outputDir: folderWith(), install: false })).folder;

const complaints = ({ measured }) => measured.findings.filter(({ level }) => level !== "note");

describeWith([reference], "a data set scaffold", () => {
  // The server is slow to import and the same for every grading, so its tests run once.
  it.each([
    ["numeric", "discover", 6],
    ["exact", "tests.test_grader", 2],
    ["choice", "tests.test_grader", 2],
  ])("with %s grading passes its own tests", async (grading, tests, count) => {
    const { stderr } = await execa(python, ["-m", "unittest", tests], { cwd: await sample(grading) });
    expect(stderr).toContain(`Ran ${count} tests`);
  });

  it("with maths grading passes them too, and outlives an answer that never works out", async () => {
    const [cwd, extra] = [await sample("math"), folderWith()];
    const pins = readFileSync(join(cwd, "requirements.txt"), "utf8").match(/^(antlr4|latex2|math-|mpmath|sympy).*/gm);
    await execa(python, ["-m", "pip", "install", "--no-deps", "--no-compile", "--target", extra, ...pins]);
    const script = `
import unittest
from server import grader
assert unittest.main("tests.test_grader", exit=False).result.wasSuccessful()
grader.MAX_SECONDS = 0.5
print(grader.is_correct("9^{9^{9^{9}}}", "2"), grader.COMPARER.pipe)
grader.MAX_SECONDS = 60
print(grader.is_correct("4/2", "2"))`;
    expect((await execa(python, ["-c", script], { cwd, env: { PYTHONPATH: extra } })).stdout).toBe("False None\nTrue");
  });

  it("has no finding on any task, until its data changes", { timeout: 300_000 }, async () => {
    const cwd = await sample(undefined);
    const validate = async (...args) =>
      JSON.parse((await openenv(["validate", "--sandbox", "process", "--json", ...args], { cwd, env })).stdout).results;
    const results = await validate("--only", "reward", "--tasks", "all");
    const ran = results.filter(({ status }) => status !== "skip");
    expect(ran.filter((result) => result.status !== "pass" || complaints(result).length > 0)).toEqual([]);
    expect(ran.map(({ check_id }) => check_id)).toEqual(
      expect.arrayContaining(["runtime.task_declaration_accuracy", "semantic.floor_gap", "semantic.canary_floor"]),
    );

    appendFileSync(join(cwd, "data/tasks.jsonl"), '{"split": "test", "question": "One more?", "answer": "1"}\n');
    const findings = (await validate("--only", "static.task_distribution_pinning")).flatMap(complaints);
    expect(findings.map(({ code }) => code)).toEqual(["pinning.data_changed"]);
  });

  it("made as the guide says is played by the reference's client", async () => {
    const cwd = folderWith({ "questions.csv": block(PAGE, "question,answer") });
    const [, ...init] = linesOf(block(PAGE, "openenv init"))[0].split(" ");
    await openenv([...init, "--no-install"], { cwd, reject: true });
    const { url } = await serving(["quiz"], { cwd, env });
    const script = adapted(block(PAGE, "GenericEnvClient"), { "http://127.0.0.1:8000": url });
    expect((await execa(python, ["-c", script])).stdout).toMatch(/^A walk of .*\n1\.0$/);
  });
});
