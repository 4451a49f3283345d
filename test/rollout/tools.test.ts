import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, it } from "vitest";
import { z } from "zod";
import { randomValue } from "../../src/play/actions/random-value.js";
import { callForText, toolsFrom } from "../../src/play/actions/tools.js";
import { presentationOf } from "../../src/rollout/presentation.js";
import { connect, defineEnvironment } from "../../src/runtime/index.js";
import { seededRandom } from "../../src/runtime/random.js";

const point = z.object({ x: z.int().min(-3).lt(0), y: z.number().gt(2).max(2.5) }).meta({ id: "point" });
const tree = z.object({
  leaf: z.boolean(),
  get children() {
    return z.array(tree).max(2).optional();
  },
});
const action = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("move"), from: point, to: point.nullable(), speed: z.int().multipleOf(5).min(7) }),
  z.object({ kind: z.literal("say it!"), words: z.array(z.string().min(2).max(4)).min(1), tone: z.enum(["a", "b"]) }),
  z.object({ kind: z.literal("plant"), definitions: z.tuple([z.int(), z.string()]), tree }),
]);
const environment = defineEnvironment({
  name: "mixed",
  action,
  observation: z.object({}),
  reset: () => ({ observation: {} }),
  step: () => ({ observation: {} }),
  tools: { move: { description: "A tool with the name of an action.", run: () => ({ result: 1 }) } },
});
const client = await connect(environment);
const tools = toolsFrom((await client.schema()).action, await client.listTools());

it("makes a plain tool of each MCP tool and each kind of action", () => {
  expect(tools.map(({ name, parameters }) => [name, Object.keys(parameters.properties)])).toEqual([
    ["move", []],
    ["move_2", ["from", "to", "speed"]],
    ["say_it_", ["words", "tone"]],
    ["plant", ["definitions", "tree"]],
  ]);
  expect(JSON.stringify(tools)).not.toMatch(/\$ref|\$defs/);
  expect(tools[0].toAction({})).toEqual({ type: "call_tool", tool_name: "move", arguments: {} });
  expect(tools[2].toAction({ tone: "a" })).toEqual({ kind: "say it!", tone: "a" });
});

it("random arguments fit their schema", () => {
  const ajv = new Ajv2020({ strict: false });
  for (const { parameters } of tools) {
    const fits = ajv.compile(parameters);
    fc.assert(
      fc.property(fc.nat(), (seed) => fits(randomValue(parameters, seededRandom(seed)))),
      { seed: 9 },
    );
  }
});

it("no schema, however odd, crashes the making of tools or moves", () => {
  const keys = [
    "type",
    "properties",
    "required",
    "anyOf",
    "allOf",
    "$ref",
    "enum",
    "items",
    "minItems",
    "minimum",
    "a",
  ];
  const { schema } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("object", "array", "integer", "#", "#/a", -1, 2.5, null, true),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("schema"),
    ),
    schema: fc.dictionary(fc.constantFrom(...keys), tie("value"), { maxKeys: 4 }),
  }));
  fc.assert(
    fc.property(schema, (actionSchema) => {
      for (const { parameters } of toolsFrom(actionSchema, [])) {
        expect(parameters.type).toBe("object");
        randomValue(parameters, seededRandom(1));
      }
    }),
    { seed: 9, numRuns: 300 },
  );
});

it("plain words are a move only where the one move is one text", () => {
  const toolsOf = (shape) => toolsFrom(z.toJSONSchema(z.object(shape)), []);
  expect(callForText(toolsOf({ code: z.string(), fast: z.boolean().optional() }), "1")).toEqual({
    name: "act",
    input: { code: "1" },
  });
  expect(callForText(toolsOf({ guess: z.int() }), "1")).toBeUndefined();
  expect(callForText(toolsOf({ a: z.string(), b: z.string() }), "1")).toBeUndefined();
  expect(callForText(tools, "1")).toBeUndefined();
});

it("a model is shown no reward and no metadata", () => {
  const { show } = presentationOf({ summary: "", actionSchema: {} }, []);
  expect(show({ a: 1, b: "x", reward: 1, done: true, metadata: { answer: 4 } })).toBe('{"a":1,"b":"x"}');
});
