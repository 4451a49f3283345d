import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.oracle_containment";

describeFaults(ID);

it.each([
  ["pass", {}],
  ["skip", { "validation/oracle.cjs": undefined }],
])("gives %s with the files %o", async (status, files) => {
  expect((await resultOf(ID, servedPackage({ files }))).status).toBe(status);
});
