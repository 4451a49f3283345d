import fc from "fast-check";
import { expect, it } from "vitest";
import { readPlan } from "../../src/package/manifest/plan.js";
import { formatFinding } from "../../src/support/finding.js";
import { folderWith, writeFiles } from "../support/folders.js";

const CLEAN =
  '{\n  "plan_schema_version": "1",\n  "reset": {"episode_id": "é", "seed": 42},\n  "actions": [{"a": 1}]\n}\n';
const folder = folderWith();
const read = (text) => readPlan(writeFiles(folder, { "plan.json": text }), "plan.json");

it.each([CLEAN, `\uFEFF${CLEAN}`, CLEAN.replaceAll("\n", "\r\n"), Buffer.from(`\uFEFF${CLEAN}`, "utf16le")])(
  "reads a plan however it was saved (%#)",
  (text) => {
    expect(read(text).plan).toEqual({
      plan_schema_version: "1",
      reset: { episode_id: "é", seed: 42, options: {} },
      actions: [{ a: 1 }],
    });
  },
);

it.each([
  ["42", "42.0", /:3: reset.seed: must be written as a whole number/],
  ["42", "true", /:3: reset.seed: must be a whole number/],
  ["42", "4294967296", /4294967295 or less/],
  ["42", "NaN", /:3: is not valid JSON/],
  ["42", '42, "seed": 43', /"seed" twice/],
  ["42", '42, "options": {"seed": 1}', /reset.options.seed: is not allowed/],
  ['"actions"', '"action"', /:4: action: .*did you mean `actions`/],
  ['{"a": 1}', "", /at least 1 item/],
  ['{"a": 1}', '{"a": 1},', /:4: is not valid JSON/],
  ['{"a": 1}', '{"a": 1e999}', /too large/],
  ['{"a": 1}', "[".repeat(40_000), /more than 32 levels/],
  ['{"a": 1}', `{"a": [${"1,".repeat(10_000)}1]}`, /more than 10000 values/],
  ['{"a": 1}', `{"a": "${"x".repeat(70_000)}"}`, /over the limit of 64 KiB/],
  [CLEAN, "", /not valid JSON/],
  [CLEAN, "null", /the plan: must be a mapping/],
])("refuses a fault in place of %s (%#)", (sound, fault, problem) => {
  expect(read(CLEAN.replace(sound, fault)).problems.map(formatFinding)).toEqual([expect.stringMatching(problem)]);
});

it("gives a plan or placed problems for any edit", () => {
  const property = fc.property(
    fc.nat(CLEAN.length),
    fc.nat(4),
    fc.string({ unit: fc.constantFrom(...'{}[]",:\\/ 1e.-\n\t\u00a0\u2028\u000b'), maxLength: 3 }),
    (at, cut, text) => {
      const { plan, problems } = read(CLEAN.slice(0, at) + text + CLEAN.slice(at + cut));
      expect(plan ? plan.actions.length : problems[0].at.line).toBeGreaterThan(0);
    },
  );
  fc.assert(property, { seed: 5, numRuns: 1500 });
});
