import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.tool_declaration_accuracy";

describeFaults(ID);

it.each([
  ["pass", ["b", "a"], '{ tools: ["a", "b"] }'],
  ["fail", [], '{ tools: ["a"] }'],
  ["skip", ["a"], "{}"],
])("gives %s when %j is declared for the server %s", async (status, declared_tools, environment) => {
  expect(
    (await resultOf(ID, servedPackage({ validation: { capabilities: { declared_tools } }, environment }))).status,
  ).toBe(status);
});
