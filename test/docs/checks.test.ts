import { expect, it } from "vitest";
import { servedPackage } from "../catalogue/served-package.js";
import { runExample } from "../support/examples.js";

it("the example of a check of one's own runs", async () => {
  expect(await runExample("checks.md", servedPackage())).toBe("It fits our workers.");
});
