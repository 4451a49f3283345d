import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { constantActions, constantToolCalls } from "../../src/validation/play/constant-actions.js";

const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const values = (schema, isChoice) =>
  constantActions(schema).flatMap((constant) => (constant.isChoice === isChoice ? [constant.value] : []));

describe("constant actions", () => {
  it("tells blank ones from choices, in a schema as Pydantic writes it", () => {
    const schema = {
      $defs: { Colour: { enum: ["red", "blue"] } },
      ...object(
        {
          metadata: { type: "object" },
          colour: { $ref: "#/$defs/Colour" },
          note: { anyOf: [{ type: "string" }, { type: "null" }], default: null },
        },
        [],
      ),
    };
    expect(values(schema, false)).toEqual([{}]);
    expect(values(schema, true)).toEqual(
      expect.arrayContaining([
        { colour: "blue", note: "" },
        { colour: "red", note: null },
      ]),
    );
  });

  it("tries each kind of action with blank fields, and each bound", () => {
    const schema = object({ action_type: { enum: ["look", "submit"] }, text: { type: "string", minLength: 2 } });
    expect(values(schema, false)).toContainEqual({ action_type: "submit", text: "  " });
    expect(values(object({ n: { type: "integer", exclusiveMinimum: 0, maximum: 100 } }), true)).toEqual([
      { n: 1 },
      { n: 100 },
    ]);
  });

  it("calls every tool once before any twice", () => {
    const tools = [{ name: "a", inputSchema: object({ text: { type: "string" } }) }, { name: "b" }];
    expect(
      constantToolCalls(tools)
        .slice(0, 2)
        .map(({ value }) => value),
    ).toEqual([
      { type: "call_tool", tool_name: "a", arguments: { text: "" } },
      { type: "call_tool", tool_name: "b", arguments: {} },
    ]);
  });

  it("gives only actions that fit the schema", () => {
    const { action } = fc.letrec((tie) => ({
      action: fc
        .dictionary(fc.constantFrom("a", "b", "type"), tie("field"))
        .map((fields) => object(fields, Object.keys(fields).slice(1))),
      field: fc.oneof(
        { maxDepth: 2 },
        fc.record({ type: fc.constant("string"), minLength: fc.nat(3), maxLength: fc.nat(5) }),
        fc.record({
          type: fc.constantFrom("integer", "number"),
          minimum: fc.integer({ min: -20, max: 20 }),
          exclusiveMaximum: fc.nat(30),
        }),
        fc.constantFrom({ type: ["boolean", "null"] }, { enum: [1, "x"] }),
        fc.record({ type: fc.constant("array"), minItems: fc.nat(2), items: tie("field") }),
        fc.record({ anyOf: fc.array(tie("field"), { minLength: 1, maxLength: 2 }) }),
        tie("action"),
      ),
    }));
    const ajv = new Ajv2020({ strict: false });
    fc.assert(
      fc.property(action, (schema) => {
        const fits = ajv.compile(schema);
        expect(constantActions(schema).filter(({ value }) => !fits(value))).toEqual([]);
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  it("stays small on any schema, one that holds itself included", () => {
    const self = { $ref: "#" };
    expect(constantActions(object({ a: self, b: self, c: self }))).toEqual([]);
    fc.assert(
      fc.property(fc.jsonValue(), (schema) => constantActions(schema).length <= 64),
      { seed: 1 },
    );
  });
});
