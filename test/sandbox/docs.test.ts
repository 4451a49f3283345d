import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { DEFAULT_POOL_LIMITS } from "../../src/sandbox/pool-options.js";
import { servedPackage } from "../catalogue/served-package.js";
import { REPOSITORY } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";

const page = readFileSync(join(REPOSITORY, "docs/sandboxes.md"), "utf8");

it("every limit of the pool is documented", () => {
  expect(Object.keys(DEFAULT_POOL_LIMITS).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

describeWith([engine], "the example of a pool", () => {
  it("plays its episodes and ends", async () => {
    const cwd = folderWith({ "example.mjs": /```js\n(.*?)```/s.exec(page)[1] });
    writeFiles(join(cwd, "my-env"), servedPackage());
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(REPOSITORY, join(cwd, "node_modules", "openenv-cli"), "junction");
    const { stdout } = await execa(process.execPath, ["example.mjs"], { cwd });
    expect(stdout.match(/^[12] .*What is.* ready after \d+ ms$/gm)).toHaveLength(2);
  });
});
