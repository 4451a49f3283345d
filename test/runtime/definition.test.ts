import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { connect, defineEnvironment } from "../../src/runtime/index.js";
import { seededRandom } from "../../src/runtime/random.js";
import { guess, tally } from "./samples.js";

const minimal = {
  name: "minimal",
  action: z.object({}),
  observation: z.object({}),
  reset: () => ({ observation: {} }),
  step: () => ({ observation: {} }),
};
const tool = { description: "", run: () => ({ result: 1 }) };

describe("a faulty definition is refused at once", () => {
  it.each([
    [{ name: " " }, "needs a name"],
    [{ step: undefined }, "needs a step function, or tools"],
    [{ action: undefined }, "needs an action schema"],
    [{ reset: undefined }, "needs a reset function"],
    [{ action: { type: "object" } }, "The action schema of minimal must be a Standard Schema"],
    [{ action: z.string() }, "must describe an object, not string"],
    [{ observation: z.object({ at: z.date() }) }, "The observation schema of minimal has no JSON form"],
    [{ observation: z.object({ reward: z.number() }) }, 'has a field "reward"'],
    [{ publicState: z.object({ step_count: z.int() }) }, 'has a field "step_count"'],
    [{ tools: { reset: tool } }, '"reset" is reserved'],
    [{ tools: { "two words": tool } }, "must be letters, digits"],
    [{ tools: { idle: { description: "" } } }, "needs a run function"],
    [{ tasks: [1, 2] }, "a list for each split"],
    [{ maxSessions: 0 }, "maxSessions"],
    [{ stepTimeoutMs: -1 }, "stepTimeoutMs"],
    [{ steps() {} }, 'unknown key "steps"'],
  ])("case %#", (change, message) => {
    expect(() => defineEnvironment({ ...minimal, ...change })).toThrow(message);
  });
});

describe("the published schemas hold for every reply", () => {
  const holds = (schema, { observation, reward, done }) => {
    const ajv = new Ajv2020({ strict: false });
    expect(ajv.validate(schema, { ...observation, reward, done }), ajv.errorsText()).toBe(true);
  };
  const tree = z.object({
    get children() {
      return z.array(tree);
    },
  });
  const named = z.object({ a: z.int() }).meta({ id: "Named" });

  it.each([
    ["an object", z.object({ a: z.int() }), { a: 1 }],
    ["a union", z.union([named, z.strictObject({ b: named })]), { b: { a: 1 } }],
    [
      "a tagged union",
      z.discriminatedUnion("t", [z.object({ t: z.literal(1) }), z.object({ t: z.literal(2) })]),
      { t: 2 },
    ],
    ["a recursive object", tree, { children: [{ children: [] }] }],
    ["an object with metadata of its own", z.object({ metadata: z.object({ a: z.int() }) }), { metadata: { a: 1 } }],
    ["an object with an id", named, { a: 1 }],
    ["a record", z.record(z.enum(["a"]), z.string()), { a: "x" }],
  ])("of %s, alone and beside tools", async (_, observation, shown) => {
    for (const tools of [undefined, { tool }]) {
      const play = () => ({ observation: shown, metadata: { note: 1 } });
      await using client = await connect(
        defineEnvironment({ ...minimal, observation, reset: play, step: play, tools }),
      );
      const schemas = await client.schema();
      holds(schemas.reset_observation, await client.reset());
      holds(schemas.observation, await client.step({}));
      expect(new Ajv2020({ strict: false }).validate(schemas.observation, { a: [], t: 3 })).toBe(false);
    }
  });

  it("of tools", async () => {
    await using client = await connect(tally);
    const schemas = await client.schema();
    holds(schemas.reset_observation, await client.reset());
    const calls = ["add", "submit"].map((tool_name) => ({ type: "call_tool", tool_name }));
    for (const action of [{ type: "list_tools" }, ...calls]) {
      expect(new Ajv2020({ strict: false }).validate(schemas.action, action)).toBe(true);
      holds(schemas.observation, await client.step(action));
    }
  });
});

it("takes a Standard Schema of any library, an asynchronous one too", async () => {
  const json = () => ({ type: "object", properties: { n: { type: "number" } } });
  const validate = async (value) =>
    value.n > 0 ? { value } : { issues: [{ message: "too low", path: [{ key: "n" }] }] };
  const schema = { "~standard": { validate, jsonSchema: { input: json, output: json } } };
  await using client = await connect(
    defineEnvironment({ ...minimal, action: schema, step: ({ action }) => ({ observation: {}, reward: action.n }) }),
  );
  expect((await client.step({ n: 2 })).reward).toBe(2);
  await expect(client.step({ n: 0 })).rejects.toThrow("Invalid action: n: too low");
});

describe("seeds", () => {
  const seeds = fc.integer({ min: 0, max: Number.MAX_SAFE_INTEGER });

  it("give the same transcript every time", async () => {
    const transcript = async (seed) => {
      await using client = await connect(guess);
      const replies = [await client.reset({ seed, episode_id: "e" })];
      for (let number = 1; !replies.at(-1).done; number++) replies.push(await client.step({ guess: number }));
      return [...replies, await client.state()];
    };
    await fc.assert(
      fc.asyncProperty(seeds, async (seed) => void expect(await transcript(seed)).toEqual(await transcript(seed))),
      { seed: 1, numRuns: 10 },
    );
  });

  it("keep their values from release to release", () => {
    expect([0, 1, 2 ** 32, 2 ** 32 + 1].map((seed) => seededRandom(seed).int(1, 1000))).toEqual([700, 464, 790, 421]);
  });

  it("give values in range, and shuffles that lose nothing", () => {
    const property = fc.property(seeds, fc.integer(), fc.nat(), fc.array(fc.integer()), (seed, min, span, items) => {
      const random = seededRandom(seed);
      const value = random.int(min, min + span);
      expect(Number.isInteger(value) && value >= min && value <= min + span).toBe(true);
      expect(random.shuffle(items).sort()).toEqual(items.toSorted());
    });
    fc.assert(property, { seed: 1 });
  });

  it("spread evenly, though they are consecutive", () => {
    const counts = Array(10).fill(0);
    for (let seed = 0; seed < 10_000; seed++) counts[seededRandom(seed).int(0, 9)]++;
    expect(counts.filter((count) => Math.abs(count - 1000) > 120)).toEqual([]);
  });
});
