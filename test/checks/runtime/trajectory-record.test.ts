import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.trajectory_record";

describeFaults(ID);

it.each([
  ["pass", "{}"],
  ["skip", "{ telemetry: false }"],
])("gives %s for the server %s", async (status, environment) => {
  expect((await resultOf(ID, servedPackage({ environment }))).status).toBe(status);
});
