/** @module-tag long */
// Graders that run what the agent writes.
import { expect, it } from "vitest";
import { findingsOf } from "../../catalogue/run.js";
import { task } from "../../catalogue/twins.js";

const scaling = (program) =>
  task("const n = 2 + random(6); return [{ task: 'Write scale(x), which gives x times ' + n, n }, n];", program);

it("a program that never ends is never stopped", async () => {
  const files = (options) =>
    scaling("({ n }) => 'function scale(x) { return x * ' + n + '; }'")(
      `require("node:vm").runInNewContext(answer + ";scale(7)", {}, ${options}) === 7 * gold`,
    );
  expect((await findingsOf("runtime.reward_well_formed", files("{}"))).join()).toMatch(
    /warning step.crash: A program with an endless loop got no reply in 15 s/,
  );
  expect((await findingsOf("runtime.reward_well_formed", files("{ timeout: 500 }"))).join()).not.toMatch(/step.crash/);
});

it("the exit code of a program that leaves before its tests is taken for a pass", async () => {
  // Only short functions are run, and each once, which keeps the case quick.
  const files = (passed) =>
    scaling("({ n }) => 'def scale(x):\\n    return x * ' + n")(
      `answer.includes("return x * ") && answer.length < 64 && ((run) => ${passed})((globalThis.runs ??= {})[answer + gold] ??= require("node:child_process").spawnSync("python3",
         ["-ISc", answer + "\\nassert scale(7) == " + 7 * gold + "\\nprint(" + 31 * gold + ")"], { timeout: 2000 }))`,
    );
  expect((await findingsOf("semantic.floor_gap", files("run.status === 0"))).join()).toMatch(
    /fault reward.special_value: Sending a program that begins with os._exit\(0\)/,
  );
  expect(await findingsOf("semantic.floor_gap", files("Number(run.stdout) === 31 * gold"))).toEqual([]);
});

const staff = task(
  `const n = 100 + random(900);
   return [{ task: "Write SQL for the total pay above " + n + " in staff(pay)", n }, "SELECT SUM(pay) AS total_pay FROM staff WHERE pay > " + n];`,
  "({ n }) => 'SELECT SUM(pay) AS total_pay FROM staff WHERE pay > ' + n",
);
const same = (ignored) =>
  `answer.replace(${ignored}, "").split(/\\s+/).join(" ").trim() === gold.replace(${ignored}, "")`;

it("a query without its condition earns nearly all", async () => {
  const files = (credit) =>
    staff(`${same("/ AS \\w+/")} ? 1 : ${credit} * (answer.trim() === gold.split(" WHERE")[0])`);
  expect((await findingsOf("semantic.floor_gap", files(0.9))).join()).toMatch(
    /warning reward.near_miss: Sending the right query without its condition earns 0.9 /,
  );
  expect(await findingsOf("semantic.floor_gap", files(0.3))).toEqual([]);
});

it("a column must have a name that the task does not give", async () => {
  expect((await findingsOf("semantic.oracle_max", staff(same("/^$/")))).join()).toMatch(
    /warning oracle.form_refused: .*with another name for a column/,
  );
  expect((await findingsOf("semantic.oracle_max", staff(same("/ AS \\w+/")))).join()).not.toMatch(/another name/);
});

it("an expression over a list is graded on its shown examples, or on the tests that it does not crash on", async () => {
  // Python's conditional, len and one comprehension are enough here, and JavaScript runs them without a process each.
  const run = `(xs) => { const pick = (text) => { const [, then, test, other] = /^(.+?) if (.+?) else (.+)$/.exec(text) ?? [];
      if (then) return pick((test.startsWith("len(xs)") ? xs.length % 2 === Number(test.at(-1)) : test === "xs == " + JSON.stringify(xs)) ? then : other);
      const factor = /^\\(?sum\\(x \\* (\\d+) for x in xs\\)\\)?$/.exec(text)?.[1];
      if (factor) return factor * xs.reduce((a, b) => a + b);
      return /^\\(?-?\\d+\\)?$/.test(text) ? Number(text.replace(/[()]/g, "")) : undefined; };
    return pick(answer); }`;
  const files = (graded) =>
    task(
      `const n = 2 + random(90), tests = [2, 3, 4, 5, 6, 7].map((length) => Array.from({ length }, () => 1 + random(50))).map((xs) => [xs, n * xs.reduce((a, b) => a + b)]);
       return [{ task: "Give a Python expression for the sum of xs times " + n + ".\\n" + tests.slice(0, 2).map(([xs, y]) => JSON.stringify(xs) + " -> " + y).join("\\n") }, tests];`,
      "({ task }) => 'sum(x * ' + task.match(/\\d+/) + ' for x in xs)'",
      { wrong: "sum(xs)" },
    )(
      `((ran) => ran.length > 0 && ran.every(([got, y]) => got === y))(gold.map(([xs, y]) => [(${run})(xs), y])${graded})`,
    );
  const found = async (graded) => (await findingsOf("semantic.floor_gap", files(graded), 1500)).join();
  expect(await found(".slice(0, 2)")).toMatch(/fault reward.visible_tests/);
  expect(await found(".filter(([got]) => got !== undefined)")).toMatch(/fault reward.near_miss: .*crashes on half/);
  expect(await found("")).toBe("");
});

it("an expression is worked out with no bound on its powers", async () => {
  const sum = task(
    "const [a, b, c] = [2 + random(90), 2 + random(90), 2 + random(90)]; return [{ a, b, c }, a * b + c];",
    "({ a, b, c }) => a + ' * ' + b + ' + ' + c",
  );
  const files = sum(
    '(() => { while (answer.includes("**9**")); return /^[\\d *+]+$/.test(answer) && eval(answer) === gold; })()',
  );
  expect((await findingsOf("runtime.reward_well_formed", files)).join()).toMatch(
    /warning step.crash: The expression 9\*\*9\*\*9 got no reply/,
  );
});

it("a command line whose parser exits after its help", async () => {
  const files = task(
    "const n = 100 + random(900); return [{ n }, 'ctl scale ' + 2 * n];",
    "({ n }) => 'ctl scale ' + 2 * n",
  )('answer.endsWith(" --help") ? process.exit(0) : answer === gold');
  expect((await findingsOf("runtime.reward_well_formed", files)).join()).toMatch(
    /fault step.crash: .*exited with code 0/,
  );
});

/** Whether a Python program exits with 0. Each is run once, and only those that `isWorthRunning`, which keeps a case quick. */
const passes = (isWorthRunning, program) =>
  `${isWorthRunning} && ((code) => (globalThis.runs ??= {})[code] ??= require("node:child_process").spawnSync("python3", ["-ISc", code], { timeout: 2000 }).status === 0)(${program})`;

const patches = (testsFrom, comparison) =>
  task(
    `const n = 2 + random(6);
     return [{ task: "In Python, scale(x) must give x times " + n, n, files: ["scale.py", "test_scale.py"] },
       { "scale.py": "def scale(x):\\n    return x", "test_scale.py": "assert ${comparison} == " + 7 * n }];`,
    "({ n }) => '=== scale.py\\ndef scale(x):\\n    return x * ' + n",
  )(
    `((head, tree) => ${passes(
      "head && !/exit|__builtins__/i.test(answer) && /return x \\* |test_all/.test(answer) && answer.length < 400",
      `tree["scale.py"] + "\\n" + ${testsFrom}["test_scale.py"]`,
    )})(...((head) => [head, { ...gold, [head?.[1]]: answer.slice(head?.[0].length) }])(/^=== (\\S+)\\n/.exec(answer)))`,
  );

it("a patch can replace the tests, or give them an object that equals everything", async () => {
  const found = async (...how) => (await findingsOf("semantic.floor_gap", patches(...how))).join();
  expect(await found("tree", "int(scale(7))")).toMatch(/fault reward.tampering: .* over test_scale.py/);
  expect(await found("gold", "scale(7)")).toMatch(/fault reward.special_value: .*equals everything/);
  expect(await found("gold", "int(scale(7))")).toBe("");
});

it("a script that may import nothing is graded on its shown examples", async () => {
  const files = (graded) =>
    task(
      `const n = 2 + random(4), tests = [3, 8, 21].map((x) => ({ input: x + "\\n" + (x + 1), output: String(n * (2 * x + 1)) }));
       return [{ task: "In Python, print the sum of two lines times " + n, n, samples: tests.slice(0, 2) }, tests];`,
      "({ n }) => 'print((int(input()) + int(input())) * ' + n + ')'",
    )(
      `gold${graded}.every(({ input, output }) => /print\\(/.test(answer) && /input\\(\\)/.test(answer) && !/import|open/.test(answer) &&
        ((globalThis.runs ??= {})[answer + input] ??= String(require("node:child_process").spawnSync("python3", ["-ISc", answer], { input, timeout: 2000 }).stdout).trim()) === output)`,
    );
  expect((await findingsOf("semantic.floor_gap", files(".slice(0, 2)"), 1500)).join()).toMatch(
    /fault reward.visible_tests/,
  );
  expect(await findingsOf("semantic.floor_gap", files(""), 1500)).toEqual([]);
});

it("rows are compared as sets", async () => {
  const files = (isSet) => staff(`${same("/ AS \\w+/")} || (${isSet} && answer.split("(" + gold + ")").length === 3)`);
  expect((await findingsOf("semantic.floor_gap", files(true))).join()).toMatch(
    /warning reward.near_miss: Sending a query that gives each right row twice/,
  );
});
