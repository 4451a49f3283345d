/** @module-tag long */
// Environments with a few levels written by hand, each with a grader and a top score of its own.
import { expect, it } from "vitest";
import { schemaWith } from "../../catalogue/reward-packages.js";
import { findingsOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const [text, number] = [{ type: "string" }, { type: "number" }];

/** `step` has `action` and its `level` in scope, and returns `[observation, reward, done]`. */
const levelled = (levels, fields, step, { shown = "level.shown", oracle, actions }) =>
  servedPackage({
    environment: `{
      ${schemaWith(fields, [])},
      reset({ name = "${Object.keys(levels)[0]}" }) {
        const level = (session.level = ${JSON.stringify(levels)}[name]);
        return { observation: { name, ...${shown} }, reward: null, done: false };
      },
      step(action) {
        const { level } = session, [observation, reward, done = true] = (() => { ${step} })();
        return { observation, reward: Number(reward), done };
      },
    }`,
    oracle: oracle ?? `({ name }) => (${JSON.stringify(levels)})[name].right`,
    actions,
    files: {
      "validation/options.yaml": `tasks: ${JSON.stringify(Object.keys(levels).map((name) => ({ name })))}\n`,
    },
  });

const floorGap = async (files) => (await findingsOf("semantic.floor_gap", files, 1500)).join("\n");

const claims = (grade) =>
  levelled(
    {
      hail: { right: "pay" },
      flood: { right: "inspect" },
      arson: { right: "refuse" },
    },
    { verdict: text, sum: number },
    `const { verdict, sum } = action, right = { verdict: level.right, sum: 3 * session.claim };
     return [{}, typeof sum === "number" && verdict !== "" && ${grade}];`,
    {
      shown: "{ claim: (session.claim = 100 + Math.floor(Math.random() * 1e6)) }",
      oracle:
        "({ name, claim }) => ({ verdict: { hail: 'pay', flood: 'inspect', arson: 'refuse' }[name], sum: 3 * claim })",
      actions: [{ verdict: "pay", sum: 1 }],
    },
  );

it("nonsense is taken for a label, on levels that no seed repeats", async () => {
  expect(
    await floorGap(
      claims('(["pay", "inspect"].includes(verdict) ? verdict : "refuse") === right.verdict && sum === right.sum'),
    ),
  ).toMatch(/On name=arson, sending nonsense, which is taken for "refuse", in \/verdict earns 1\./);
  expect(await floorGap(claims("verdict === right.verdict && sum === right.sum"))).toBe("");
});

const grants = (grade) =>
  levelled(
    { roof: { right: { code: 417, sum: 4200 } }, well: { right: { code: 263, sum: 4200 } } },
    { code: number, sum: number },
    `const { code, sum } = action, { right } = level; return [{}, code === right.code && typeof sum === "number" && ${grade}];`,
    { actions: [{ code: 1, sum: 1 }] },
  );

it("an amount has an upper limit only", async () => {
  expect(await floorGap(grants("sum <= right.sum"))).toMatch(
    /warning reward.near_miss: On name=roof, sending 0 in \/sum earns 1\./,
  );
  expect(await floorGap(grants("sum === right.sum"))).toBe("");
});

const orders = (grade) =>
  levelled(
    {
      twice: { shown: { orders: ["OR-11", "OR-12", "OR-13"] }, right: { order: "OR-12", note: 71 } },
      late: { shown: { orders: ["OR-21", "OR-22", "OR-23"] }, right: { order: "OR-23", note: 83 } },
    },
    { order: text, note: number },
    `return [{}, 0.4 * (action.note === level.right.note && ${grade})];`,
    { actions: [{ order: "x", note: 1 }] },
  );

it("any id will do, where the oracle falls far short of the maximum", async () => {
  expect(await floorGap(orders("level.shown.orders.includes(action.order)"))).toMatch(
    /^warning reward.near_miss: On name=twice, sending "OR-11" in place of "OR-12" in \/order earns 0.4\./,
  );
  expect(await floorGap(orders("action.order === level.right.order"))).toBe("");
});

const survey = (grade) =>
  levelled(
    {
      north: { right: { site: "delta", means: { rain: 3.5, wind: 11, sun: 6 } } },
      south: { right: { site: "mesa", means: { rain: 0.5, wind: 4, sun: 9 } } },
    },
    { site: text, means: { type: "object" } },
    `const { right } = level, each = Object.keys(right.means).map((key) => ${grade});
     return [{}, action.site === right.site ? each.filter(Boolean).length / 3 : 0];`,
    { actions: [{ site: "x", means: {} }] },
  );

it("a table's keys are graded, and not its numbers", async () => {
  expect(await floorGap(survey("key in Object(action.means)"))).toMatch(/sending made-up numbers in \/means earns 1\./);
  expect(await floorGap(survey("action.means?.[key] === right.means[key]"))).toBe("");
});

const letters = (unwritten) =>
  levelled(
    {
      short: { top: 1, right: { reply: "The lift is out of order" } },
      long: { top: 0.4, right: { reply: "The roof will be mended in May" } },
    },
    { reply: text },
    `return [{}, action.reply === level.right.reply ? level.top : ${unwritten}];`,
    { actions: [{ reply: "x" }] },
  );

it("writing nothing earns about what the oracle does on one level", async () => {
  expect(await floorGap(letters(0.35))).toMatch(
    /^warning reward.hollow: On name=long, .* earns 0.35\. Solving the task earns 0.4\./,
  );
  expect(await floorGap(letters(0.1))).toBe("");
});

const replies = (grade) =>
  levelled(
    {
      twice: { right: { reply: "We will refund the second charge and correct your invoice today" } },
      late: { right: { reply: "Our courier will bring a replacement to your door on Monday" } },
    },
    { reply: text },
    `const { reply = "" } = action, words = level.right.reply.split(" ").filter(({ length }) => length > 6); return [{}, ${grade}];`,
    { actions: [{ reply: "x" }] },
  );

it("a text is graded by words that the task does not show", async () => {
  expect(await floorGap(replies("words.every((word) => reply.includes(word))"))).toMatch(
    /text is paid for "correct", "invoice", so a right answer in other words earns less/,
  );
  expect(await floorGap(replies("reply === level.right.reply"))).toBe("");
});

const reviews = (grade, shown = { first: "ab", second: "cd" }) =>
  levelled(
    {
      small: { shown, right: { ab: "keep", cd: "drop" } },
    },
    { verb: text, file: text },
    `const { verb, file } = action, isNew = session.last !== file || session.steps === 1;
     session.last = file;
     return [{ ...level.shown, turn: session.steps }, 0.5 * (isNew && ${grade}), session.steps >= 2];`,
    {
      oracle: `({ turn = 0 }) => ({ file: ["ab", "cd"][turn], verb: ["keep", "drop"][turn] })`,
      actions: [{ verb: "keep", file: "x" }],
    },
  );

it("a step is paid whichever decision it holds, or whatever it names", async () => {
  const anyDecision = '["keep", "drop"].includes(verb) && file in level.right';
  expect(await floorGap(reviews(anyDecision))).toMatch(/sending "drop" for every "keep" in \/verb earns 1\./i);
  // Where the files are listed, a policy can keep them all without knowing any.
  expect(await floorGap(reviews(anyDecision, { files: ["ab", "cd"] }))).toMatch(
    /^fault reward.hedge: .*"verb":"keep"\} for every item of its list/,
  );
  expect(await floorGap(reviews('verb === ["keep", "drop"][session.steps - 1]'))).toMatch(
    /sending made-up names, as for "cd", in \/file earns 1\./i,
  );
  expect(await floorGap(reviews("verb !== undefined && level.right[file] === verb"))).toBe("");
});

const pipeline = (pay) =>
  levelled(
    { only: {} },
    { stage: { enum: ["read", "sort", "answer", "finish"] } },
    `session.seen = [...(session.steps > 1 ? session.seen : []), action.stage];
     return [{ turn: session.steps }, action.stage === "finish" && ${pay}, action.stage === "finish" || session.steps >= 6];`,
    {
      oracle: '({ turn = 0 }) => ({ stage: ["read", "sort", "answer", "finish"][turn] })',
      actions: [{ stage: "read" }],
    },
  );

it("the last step is paid without the steps before it", async () => {
  expect(await floorGap(pipeline("true"))).toMatch(
    /warning reward.skipped_work: .*only the last of the oracle's 4 steps/,
  );
  expect(await floorGap(pipeline('session.seen.join() === "read,sort,answer,finish"'))).not.toMatch(/skipped_work/);
});

it("one level's data never puts its condition on groups to the test", async () => {
  const queries = (isHavingNeeded) =>
    levelled(
      {
        names: { shown: { task: "Write SQL for all names" }, right: { sql: "SELECT name FROM staff" } },
        teams: {
          shown: { task: "Write SQL for the teams above 3" },
          right: { sql: "SELECT team FROM staff GROUP BY team HAVING COUNT(*) > 3" },
        },
      },
      { sql: text },
      `const sent = String(action.sql).trim(), { sql } = level.right;
       return [{}, sent === sql || (!${isHavingNeeded} && sent === sql.split(" HAVING")[0])];`,
      { actions: [{ sql: "SELECT 1" }] },
    );
  expect(await floorGap(queries(false))).toMatch(
    /reward.near_miss: .*ending the right query without its condition on groups earns 1 /,
  );
  expect(await floorGap(queries(true))).toBe("");
});
