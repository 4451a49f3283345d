import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import { DEFAULT_POOL_LIMITS } from "../../src/sandbox/pool-options.js";
import { servedPackage } from "../catalogue/served-package.js";
import { describeWith, engine } from "../support/peers.js";
import { block, linesOf, textOf } from "./blocks.js";
import { posixShell, reader } from "./reader.js";

it("every limit of the pool is documented", () => {
  const page = textOf("docs/sandboxes.md");
  expect(Object.keys(DEFAULT_POOL_LIMITS).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

describeWith([engine], "the example of a pool", () => {
  it("plays its episodes and ends", async () => {
    const printed = await reader({ myEnv: servedPackage() }).run(block("docs/sandboxes.md", "new SandboxPool"));
    expect(printed.match(/^[12] .*What is.* ready after \d+ ms$/gm)).toHaveLength(2);
  });
});

describeWith([engine, posixShell], "the commands for leftovers", () => {
  it.each(linesOf(block("docs/sandboxes.md", "sandbox prune")))("%s", async (line) => {
    // The label keeps them from the orphans that other tests make on this engine.
    expect(await reader().type(`${line} --label test=${randomUUID()}`)).toMatch(/^No sandboxes|emoved? 0 sandboxes/);
  });
});
