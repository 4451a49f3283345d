import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { withoutCodes } from "../../../src/play/noise.js";
import { Identity } from "../../../src/probes/identity.js";
import { FIXED_TASK } from "../../catalogue/cases/runtime.js";
import { describeFaults, findingsOf, resultOf } from "../../catalogue/run.js";
import { planFile, servedPackage } from "../../catalogue/served-package.js";
import { environment, noOracle } from "../../catalogue/twins.js";

const ID = "runtime.seed_control";

describeFaults(ID);

it("judges a generated task by its behaviour, without telemetry", async () => {
  const result = await resultOf(ID, servedPackage({ environment: "{ telemetry: false }" }));
  expect(result).toMatchObject({ status: "pass", measured: { judged_by: "behaviour" } });
});

it.each(["base.telemetry", "false"])("warns of a fixed task whose telemetry is %s", async (telemetry) => {
  const files = servedPackage({
    validation: { task_distribution: undefined },
    environment: `{ ${FIXED_TASK}, telemetry: ${telemetry} }`,
  });
  const { status, measured } = await resultOf(ID, files);
  expect([status, measured.findings.at(-1).code]).toEqual(["pass", "seed.one_task"]);
});

it.each([
  ["pass", ""],
  ["fail", FIXED_TASK],
])("gives %s whatever ids and clocks the state holds (%#)", async (status, reset) => {
  const environment = `{ state: () => ({ episode_id: String(Math.random()), at: performance.now() }), ${reset} }`;
  expect((await resultOf(ID, servedPackage({ environment }))).status).toBe(status);
});

it("tells hidden tasks apart with no oracle, where the plan's guess does not", async () => {
  const files = environment(
    { guess: { type: "integer", minimum: 0, maximum: 99 } },
    ["guess"],
    "session.target = 1 + random(99); return { hint: 'start' };",
    "return [{ hint: action.guess < session.target ? 'higher' : 'no higher' }, action.guess === session.target, session.steps >= 3];",
    { actions: [{ guess: 0 }], validation: noOracle },
  );
  const { status, measured } = await resultOf(ID, files);
  expect(status).toBe("pass");
  expect(measured.findings.map(({ code }) => code)).not.toContain("seed.one_task");
});

it("tells tasks apart that differ only inside a file, which the plan does not open", async () => {
  const files = environment(
    { tool: { enum: ["list", "read", "submit"] }, path: { type: "string" } },
    ["tool"],
    "session.total = random(9999); return { task: 'Add up the logs.' };",
    `const result = action.tool === "list" ? ["notes.md", "logs/day.csv"] : action.path === "logs/day.csv" ? "ms of each request: " + session.total + ", 12, 30, 7" : "";
     return [action.tool === "submit" ? {} : { result }, 0, action.tool === "submit" || session.steps >= 8];`,
    { actions: [{ tool: "list" }], validation: noOracle },
  );
  expect((await resultOf(ID, files)).measured.findings.map(({ code }) => code)).not.toContain("seed.one_task");
});

const lookup = (atReset, inReply, hidden = "random(9000)") =>
  environment(
    { tool: { enum: ["look", "answer"] }, value: { type: "integer" } },
    ["tool"],
    `session.n = 1000 + ${hidden}; return { shelf: random(9999), ...${atReset} };`,
    `if (action.tool === "answer") return [{}, action.value === 2 * session.n, true];
     return [{ n: session.n, ...${inReply} }, 0, session.steps >= 4];`,
    { oracle: '({ n }) => n ? { tool: "answer", value: 2 * n } : { tool: "look" }', actions: [{ tool: "look" }] },
  );

it.each([
  ["a duration", "{}", "{ took: 10 + 90 * Math.random() }"],
  ["a reference in a sentence", "{}", '{ said: "Filed as R" + Math.random().toString(36).slice(2, 7) + "7." }'],
  ["a count of episodes", "{ served: (globalThis.served = 1 + (globalThis.served ?? 0)) }", "{}"],
])("only warns of %s that does not change the task", async (_, atReset, inReply) => {
  expect(await findingsOf(ID, lookup(atReset, inReply))).toEqual([
    expect.stringMatching(/^warning seed.ignored: .* The oracle's actions earn the same/),
  ]);
});

it.each([
  ["that the answer depends on", () => lookup("{}", "{}", "Math.floor(9000 * Math.random())")],
  ["that the reset shows", () => lookup("{ price: 10 + 90 * Math.random() }", "{}")],
])("fails an unseeded number %s", async (_, files) => {
  expect((await findingsOf(ID, files())).join()).toMatch(/^fault seed.ignored/);
});

it("masks every duration alike, though its decimals may look like a time since 1970", () => {
  const duration = fc.double({ min: 0.01, max: 1e6, noNaN: true });
  fc.assert(
    fc.property(duration, (took) => void expect(withoutCodes(`took ${took} ms`)).toBe("took # ms")),
    { seed: 1, examples: [[12.1234567890123]] },
  );
});

it("masks a short id that happens to have no letter, where ids stand", () => {
  const identity = new Identity();
  identity.learnNoise({ alert: "233aee89" }, { alert: "9f3c0d1b" });
  const keyOf = (alert) => identity.keyOf({ start: { seed: 1 }, results: [{ observation: { alert } }] });
  fc.assert(
    fc.property(fc.stringMatching(/^([0-9]{8}|[a-f]{8})$/), (id) => void expect(keyOf(id)).toBe(keyOf("233aee89"))),
    { seed: 1 },
  );
  expect(keyOf("0.12345678")).not.toBe(keyOf("0.87654321"));
});

/** The plan starts the first level, as most do. */
const levels = (drawn) =>
  servedPackage({
    environment: `{
      reset({ level = "easy" }) {
        session.n = (${drawn})[level];
        return { observation: { level, n: session.n }, reward: null, done: false };
      },
      step: ({ answer }) => ({ observation: {}, reward: Number(answer === String(2 * session.n)), done: true }),
    }`,
    oracle: "({ n }) => ({ answer: String(2 * n) })",
    validation: { task_distribution: undefined },
    files: {
      "validation/options.yaml": "tasks: [{level: easy}, {level: hard}]\noracle: {many_episodes: true}\n",
      "validation/runtime.json": planFile([{ answer: "1" }], { options: { level: "easy" } }),
    },
  });
const [SEEDED, UNSEEDED] = ["100 + session.random(9000)", "100 + Math.floor(9000 * Math.random())"];

describe("listed levels", { tags: ["long"] }, () => {
  it.each([
    ["the first", `{ easy: ${UNSEEDED}, hard: ${SEEDED} }`],
    ["a later one", `{ easy: ${SEEDED}, hard: ${UNSEEDED} }`],
  ])("fail once, and are not played again by their seed, where %s ignores it", async (_, drawn) => {
    expect(await findingsOf(ID, levels(drawn))).toEqual([expect.stringMatching(/^fault seed.ignored/)]);
    expect((await resultOf("runtime.episode_isolation", levels(drawn))).status).toBe("skip");
  });

  it("get a warning if each is one task", async () => {
    expect(await findingsOf(ID, levels("{ easy: 120, hard: 950 }"))).toEqual([
      expect.stringMatching(/^warning seed.one_task: The listed tasks are the same under every seed, 2 in all/),
    ]);
    expect(await findingsOf(ID, levels(`{ easy: 120, hard: ${SEEDED} }`))).toEqual([]);
  });
});
