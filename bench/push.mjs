// A push with nothing to send, against the tests' stand-in for the Hub.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import {
  atMost,
  BARE_NODE,
  inRepository,
  newFolder,
  ours,
  printRow,
  run,
  scaffold,
  sideBySide,
  timeOf,
} from "./measure.mjs";

const FILES = 5000;

async function loadStandIn() {
  const folder = newFolder();
  writeFileSync(join(folder, "vitest.mjs"), 'export const afterAll = (cleanUp) => process.on("exit", cleanUp);');
  const outfile = join(folder, "hub.mjs");
  const banner = { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' };
  const alias = { vitest: join(folder, "vitest.mjs") };
  await build({
    entryPoints: [inRepository("test/support/hub/index.ts")],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    alias,
    banner,
  });
  return import(pathToFileURL(outfile));
}

export default async function measure() {
  const folder = await scaffold();
  for (let index = 0; index < FILES; index++) {
    const group = join(folder, "tasks", String(index % 50));
    mkdirSync(group, { recursive: true });
    writeFileSync(join(group, `${index}.txt`), `Task ${index}\n${"Find the number.\n".repeat(60)}`);
  }
  const hub = await (await loadStandIn()).startHub();
  try {
    const push = [ours("push", folder, "--no-wait"), { env: hub.env }];
    await run(...push);
    hub.requests.length = 0;
    const figures = await sideBySide(7, { ours: timeOf(...push), floor: timeOf(BARE_NODE) });
    const writes = hub.requests.filter((request) => /commit|preupload|lfs|storage/.test(request));
    if (writes.length > 0) throw new Error(`A push with nothing changed sent ${writes[0]}`);
    printRow("`push --no-wait` of 5,000 unchanged files", "ms", figures, atMost(20, "floor"));
  } finally {
    await hub[Symbol.asyncDispose]();
  }
}
