import { expect, it } from "vitest";
import { DEFAULT_POOL_LIMITS } from "../../src/sandbox/pool-options.js";
import { servedPackage } from "../catalogue/served-package.js";
import { docsPage, runExample } from "../support/examples.js";
import { describeWith, engine } from "../support/peers.js";

it("every limit of the pool is documented", () => {
  const page = docsPage("sandboxes.md");
  expect(Object.keys(DEFAULT_POOL_LIMITS).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

describeWith([engine], "the example of a pool", () => {
  it("plays its episodes and ends", async () => {
    const printed = await runExample("sandboxes.md", servedPackage());
    expect(printed.match(/^[12] .*What is.* ready after \d+ ms$/gm)).toHaveLength(2);
  });
});
