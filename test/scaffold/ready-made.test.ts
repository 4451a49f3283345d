import { spawnSync } from "node:child_process";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { guessIn, mark } from "../../envs/wordle/src/rules.js";
import { nextGuess } from "../../envs/wordle/src/solver.js";
import words from "../../envs/wordle/src/words.json" with { type: "json" };
import { connect } from "../../src/runtime/index.js";
import { isRunning } from "../../src/sandbox/process-table.js";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { describeWith, peer } from "../support/peers.js";
import { PATIENCE, serving } from "./serving.js";

const python = peer("python3", () => spawnSync("python3", ["--version"]).status === 0);
const clientOf = async (name, env = {}) => connect((await serving([name], { cwd: folderWith(), env })).url);

it("type-checks the ready-made environments", async () => {
  const tsc = ["node_modules/typescript/bin/tsc", "-p", "envs"];
  expect(await execa(process.execPath, tsc, { cwd: REPOSITORY, reject: false })).toMatchObject({
    stdout: "",
    exitCode: 0,
  });
});

it("echoes", async () => {
  await using client = await clientOf("echo");
  expect(await client.reset()).toMatchObject({ reward: 0, done: false, metadata: { status: "ready" } });
  expect(await client.callTool("echo_with_length", { message: "é🙂" })).toEqual({ message: "é🙂", length: 2 });
  const { observation } = await client.step({
    type: "call_tool",
    tool_name: "echo_message",
    arguments: { message: "a" },
  });
  expect(observation).toMatchObject({ tool_name: "echo_message", result: { data: "a" }, error: null });
});

describe("Wordle", () => {
  it.each([
    ["speed", "abide", "XXYXY"],
    ["speed", "erase", "YXYYX"],
    ["allee", "apple", "GYXXG"],
    ["geese", "those", "XXXGG"],
  ])("marks %s against %s as %s", (guess, answer, marks) => expect(mark(guess, answer)).toBe(marks));

  it("credits each letter as often as both words hold it", () => {
    const word = fc.string({ unit: fc.constantFrom("a", "b", "c"), minLength: 5, maxLength: 5 });
    const property = fc.property(word, word, (guess, answer) => {
      const count = (text) => [...text].filter((letter) => letter === "a").length;
      const credited = [...guess].filter((_, index) => mark(guess, answer)[index] !== "X");
      expect(count(credited)).toBe(Math.min(count(guess), count(answer)));
    });
    fc.assert(property, { seed: 1 });
  });

  it("reads the last bracketed word", () => {
    expect(guessIn("Not [crane], so: [MOIST].")).toBe("moist");
    expect(guessIn("crane")).toBeUndefined();
  });

  it("has an oracle that wins every word", () => {
    const lost = (possible, clues) => {
      const guess = nextGuess(clues);
      const left = possible.filter((word) => word !== guess);
      if (clues.length === 5) return left;
      const outcomes = [...new Set(left.map((word) => mark(guess, word)))];
      const fitting = (marks) => left.filter((word) => mark(guess, word) === marks);
      return outcomes.flatMap((marks) => lost(fitting(marks), [...clues, { guess, marks }]));
    };
    expect(words.answers.length).toBeGreaterThan(500);
    expect(lost(words.answers, [])).toEqual([]);
  });

  it("pays for the last guess's letters after six, and ends at two invalid moves in a row", async () => {
    await using client = await clientOf("wordle");
    const play = async (...messages) => {
      await client.reset({ seed: 7 });
      const results = [];
      for (const message of messages) results.push(await client.step({ message }));
      expect(results.slice(0, -1).filter(({ done, reward }) => done || reward !== 0)).toEqual([]);
      return { ...results.at(-1), transcript: results.at(-1).observation.messages[0].content };
    };

    const lost = await play("[nymph]", "[zzzzz]", "[waltz]", "[cat]", "[fjord]", "[bulky]", "[moist]", "[crane]");
    const marks = /C R A N E\n(.*)/.exec(lost.transcript)[1].split(" ");
    const [greens, yellows] = ["G", "Y"].map((kind) => marks.filter((each) => each === kind).length);
    expect(greens + yellows).toBeGreaterThan(0);
    expect(lost).toMatchObject({ done: true, reward: (greens + yellows / 2) / 5 });
    expect(lost.transcript).toMatch(/zzzzz is not in the word list[\s\S]*has 5 letters/);
    expect(lost.observation.info.reward_signals).toEqual({
      "wordle.greens": greens / 5,
      "wordle.yellows": yellows / 5,
      "wordle.repetitions": 1,
      "wordle.correct": 0,
    });

    expect(await play("", "crane")).toMatchObject({ done: true, reward: 0 });
    const repeated = await play("[crane]", "[crane]");
    expect(repeated.transcript).toContain("already tried crane");
    expect(repeated.observation.info.reward_signals["wordle.repetitions"]).toBe(0);
  });
});

describeWith([python], "Coding", () => {
  const runner = (client) => async (code) => (await client.step({ code })).observation;

  it("keeps variables until reset, and reports errors as Python does", async () => {
    await using client = await clientOf("coding");
    const run = runner(client);
    await client.reset({ seed: 1 });
    await run("x = 'é🙂'");
    expect(await run("print(x, len(numbers))")).toEqual({ stdout: "é🙂 200\n", stderr: "", exit_code: 0 });
    const failed = await run("print(1)\n1 / 0");
    expect(failed).toMatchObject({ stdout: "1\n", exit_code: 1 });
    expect(failed.stderr).toMatch(/^Traceback.*\n {2}File "<code>", line 2[\s\S]*ZeroDivisionError/);
    expect((await client.state()).last_exit_code).toBe(1);
    expect((await run("def")).stderr).toContain("SyntaxError");
    expect((await run("input()")).stderr).toContain("EOFError");
    expect((await run("raise SystemExit(3)")).exit_code).toBe(3);
    await client.reset({ seed: 1, max_steps: 1 });
    const last = await client.step({ code: "x" });
    expect(last).toMatchObject({
      observation: { stderr: expect.stringContaining("NameError") },
      reward: 0,
      done: true,
    });
  });

  it("extends the allowlist, for the server and for one episode", async () => {
    await using client = await clientOf("coding", { ADDITIONAL_IMPORTS: "heapq, json" });
    const run = runner(client);
    await client.reset({ additional_imports: ["bisect"] });
    expect((await run("import json, heapq, bisect, collections.abc")).exit_code).toBe(0);
    await client.reset();
    expect((await run("import json, heapq")).exit_code).toBe(0);
    const { stderr } = await run("from bisect import insort");
    expect(stderr).toMatch(/bisect may not be imported\. These may: json, .*unicodedata, heapq\n/);
  });

  it("limits time and output, survives a crash, and ends Python with the session", async () => {
    const client = await clientOf("coding");
    const run = runner(client);
    await client.reset({ timeout_s: 0.5 });
    expect((await run("while True: pass")).exit_code).toBe(124);
    await client.reset({ additional_imports: ["os"] });
    const { stdout } = await run("print('x' * 10**7)");
    expect(stdout).toBe(`${"x".repeat(20_000)}\n[cut after 20000 characters]\n`);
    expect((await run("import os; os._exit(0)")).stderr).toContain("brought Python down");
    const pid = Number((await run("import os; assert numbers; print(os.getpid())")).stdout);
    expect(isRunning(pid)).toBe(true);
    await client.close();
    await vi.waitUntil(() => !isRunning(pid), PATIENCE);
  });
});
