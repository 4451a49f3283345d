import fc from "fast-check";
import { expect, it } from "vitest";
import { firstDifference, parseAsWritten, parseWireJson } from "../../src/play/wire/json.js";
import { pointerKeys } from "../../src/support/json.js";

it("reads Python's bare NaN and Infinity, and leaves them alone inside text", () => {
  expect(parseWireJson('{"a": NaN, "b": [-Infinity, 1.5], "c": "NaN \\" [1"}')).toEqual({
    a: Number.NaN,
    b: [Number.NEGATIVE_INFINITY, 1.5],
    c: 'NaN " [1',
  });
});

it.each(["", "{", "[1,]", "01", "1.", "{1: 2}", `${"[".repeat(50_000)}${"]".repeat(50_000)}`])(
  "refuses what is not JSON, or too deep (%#)",
  (text) => {
    expect(() => parseWireJson(text)).toThrow(SyntaxError);
  },
);

it.each([
  ["1", "1.0", true],
  ["1.0", "1.00", false],
  ["1e2", "100.0", false],
  ["9007199254740993", "9007199254740992", true],
  ["1", "true", true],
  ["{}", "[]", true],
  ['{"a": null}', "{}", true],
  ['{"a": 1, "b": NaN}', '{"b": NaN, "a": 1}', false],
])("finds that %s and %s differ: %s", (first, second, differ) => {
  expect(firstDifference(parseAsWritten(first), parseAsWritten(second)) !== undefined).toBe(differ);
});

it("keeps the value of any JSON", () => {
  fc.assert(
    fc.property(
      fc.json({ stringUnit: "binary" }),
      (text) => JSON.stringify(parseAsWritten(text)) === JSON.stringify(JSON.parse(text)),
    ),
    { seed: 8, numRuns: 500 },
  );
});

it("points at a place where two values really differ", () => {
  const value = fc.json({ maxDepth: 3 }).map((text) => JSON.parse(text));
  const property = fc.property(value, value, (first, second) => {
    expect(firstDifference(first, structuredClone(first))).toBeUndefined();
    const difference = firstDifference(first, second);
    if (!difference) return void expect(second).toEqual(first);
    const at = (root) =>
      pointerKeys(difference.pointer).reduce(
        (parent, key) => (Object.hasOwn(parent, key) ? parent[key] : undefined),
        root,
      );
    expect([at(first), at(second)]).toEqual([difference.first, difference.second]);
    expect(difference.first).not.toEqual(difference.second);
  });
  fc.assert(property, { seed: 9, numRuns: 500 });
});
