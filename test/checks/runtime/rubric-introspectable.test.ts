import { expect, it } from "vitest";
import { readRubricTree } from "../../../src/validation/evidence/rubric-tree.js";
import { withRubric } from "../../catalogue/cases/runtime.js";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.rubric_introspectable";

describeFaults(ID);

it("passes a well-formed tree", async () => {
  const result = await resultOf(ID, servedPackage(withRubric()));
  expect(result).toMatchObject({ status: "pass", measured: { nodes: ["root", "root.right", "root.tried"] } });
});

const node = (name, children = [], more = {}) => ({
  name,
  children,
  aggregation: children.length ? "sequential" : "leaf",
  config: {},
  config_available: true,
  score: null,
  evaluated: false,
  ...more,
});

it.each([
  [[node("root", ["root"])], /more than one parent/],
  [[node("root", ["root.a"])], /"root.a" is not among/],
  [[node("root"), node("root.a")], /not connected/],
  [[node("root", [], { score: 1 })], /score 1 with evaluated: false/],
  [
    [node("root", ["root.a"], { aggregation: "weighted_sum", config: { weights: [2] } }), node("root.a")],
    /add up to 2/,
  ],
])("names the fault of a malformed tree (%#)", (nodes, fault) => {
  expect(readRubricTree(nodes)).toMatch(fault);
});
