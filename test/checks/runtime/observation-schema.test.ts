import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.observation_schema";

describeFaults(ID);

it("holds a reset to reset_observation", async () => {
  const environment = `{
    schema: { ...base.schema, reset_observation: { required: ["welcome"] } },
    reset: () => ({ ...base.reset(), observation: { welcome: true } }),
  }`;
  expect((await resultOf(ID, servedPackage({ environment }))).status).toBe("pass");
});
