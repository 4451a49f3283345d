import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.state_contract";

describeFaults(ID);

it("passes a state with fields of its own", async () => {
  const result = await resultOf(
    ID,
    servedPackage({ environment: "{ state: () => ({ ...base.state(), level: 1.5 }) }" }),
  );
  expect(result).toMatchObject({ status: "pass", measured: { states: 4 } });
});
