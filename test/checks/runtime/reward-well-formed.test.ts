import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.reward_well_formed";

describeFaults(ID);

it("accepts both ends of the range, and null at the reset", async () => {
  const result = await resultOf(
    ID,
    servedPackage({ environment: "{ step: (action) => ({ ...base.step(action), reward: session.steps % 2 }) }" }),
  );
  expect(result).toMatchObject({ status: "pass", measured: { rewards: [null, 1, 0, 1] } });
});

it("skips when no step was played", async () => {
  expect((await resultOf(ID, servedPackage({ validation: { execution: undefined } }))).status).toBe("skip");
});
