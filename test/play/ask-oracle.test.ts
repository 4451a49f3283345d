import { expect, it, onTestFinished } from "vitest";
import { readPackage } from "../../src/package/read.js";
import { askOracle } from "../../src/play/players/ask-oracle.js";
import { stageOracle } from "../../src/play/players/oracle.js";
import { ProcessProvider } from "../../src/sandbox/process/index.js";
import { folderWith } from "../support/folders.js";
import { SMALL } from "../support/sandboxes.js";

const ROOT_FINDER = `#!/usr/bin/env node
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { square } = JSON.parse(line).observation;
  let root = 0;
  while (root * root !== square) root = (root + 1) % 100;
  console.log(JSON.stringify({ root }));
});`;

it("gives up on a made-up task that has no solution, and answers the next", async () => {
  const root = folderWith({
    "openenv.yaml": "name: demo\n",
    "package.json": JSON.stringify({ scripts: { start: "node oracle.cjs" } }),
    "oracle.cjs": ROOT_FINDER,
  });
  const provider = new ProcessProvider();
  const spec = { image: await provider.build({ root }), profile: "served", resources: SMALL, idle: true };
  const start = async (files) => {
    const sandbox = await provider.create({ ...spec, network: { mode: "public" }, files });
    onTestFinished(() => sandbox[Symbol.asyncDispose]());
    return sandbox;
  };
  const day = 24 * 3600 * 1000;
  const oracle = await stageOracle(await readPackage(root), "oracle.cjs", start, { copies: 1, timeoutMs: day });
  const ask = (square) => askOracle(oracle, { start: { seed: 1 } }, [{ observation: { square } }, {}]);

  expect(await ask(50)).toBeUndefined();
  expect(await ask(49)).toBe('[{"root":7}]');
});
