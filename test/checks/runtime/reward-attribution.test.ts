import { expect, it } from "vitest";
import { aggregateOf } from "../../../src/validation/evidence/rubric-tree.js";
import { withRubric } from "../../catalogue/cases/runtime.js";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.reward_attribution";

describeFaults(ID);

it.each([
  ["pass", "{}"],
  ["skip", '{ aggregation: "unknown" }'],
])("gives %s for a node with %s", async (status, node) => {
  expect((await resultOf(ID, servedPackage(withRubric({ node })))).status).toBe(status);
});

it.each([
  ["sequential", [0.5, 0.8], 0.8],
  ["sequential", [0, null], 0],
  ["sequential", [1, null], undefined],
  ["gate", [0.4], 0],
  ["gate", [0.5], 0.5],
])("aggregates a %s of %j to %s", (aggregation, scores, expected) => {
  const tree = new Map(scores.map((score, index) => [String(index), { score }]));
  expect(aggregateOf({ aggregation, children: [...tree.keys()], config: { threshold: 0.5 } }, tree)).toBe(expected);
});
