import { expect, it } from "vitest";
import { withTasks } from "../../catalogue/cases/runtime.js";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.task_declaration_accuracy";

describeFaults(ID);

it.each([
  ["pass", { train: 100, test: 0 }],
  ["fail", { train: 100 }],
  ["skip", undefined],
])("gives %s for the declared counts %j", async (status, declared) => {
  expect((await resultOf(ID, servedPackage(withTasks(declared)))).status).toBe(status);
});
