import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";

export const VENDORED = join(REPOSITORY, "dist", "vendor", "openenv.js");

/** An author's script with the vendored runtime, as one file in a folder with nothing else. Returns its path. */
export function bundle(contents, files = {}) {
  const outfile = join(folderWith(), "main.mjs");
  buildSync({
    stdin: { contents, loader: "ts", resolveDir: folderWith(files) },
    alias: { "openenv-cli/runtime": VENDORED },
    nodePaths: [join(REPOSITORY, "node_modules")],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
  });
  return outfile;
}

/** A file of this folder, importing the runtime by its published name. */
export const asAuthorWould = (name) =>
  readFileSync(new URL(name, import.meta.url), "utf8").replace("../../src/runtime/index.js", "openenv-cli/runtime");

/** A bundled script that can use the runtime and the sample environments. */
export const bundleWithSamples = (script) =>
  bundle(
    `import { connectSync, serve } from "openenv-cli/runtime"; import { guess, scripted, tally } from "./samples.ts"; ${script}`,
    {
      "samples.ts": asAuthorWould("samples.ts"),
    },
  );

/** Resolves with the first address that a server process prints. */
export const printedAddress = (child) =>
  new Promise((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (chunk) => {
      log += chunk;
      const [, url] = /(http:\/\/127\S+)\s/.exec(log) ?? [];
      if (url) resolve(url);
    });
    child.on("exit", () => reject(new Error(`The server ended early: ${log}`)));
  });

/** Runs a server's script for this test alone. */
export async function launch(script, env = {}) {
  const child = execa(process.execPath, ["--expose-gc", script], {
    reject: false,
    env: { PORT: "0", HOST: "127.0.0.1", ...env },
  });
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  return { child, url: await printedAddress(child) };
}

/** What the compiler says of these files, given the vendored declarations and no others but zod's. */
export async function typeErrorsIn(files) {
  const paths = {
    "openenv-cli/runtime": [VENDORED.replace(/js$/, "d.ts")],
    zod: [join(REPOSITORY, "node_modules/zod/index.d.ts")],
  };
  const compilerOptions = { strict: true, noEmit: true, module: "preserve", target: "esnext", types: [], paths };
  const folder = folderWith({ ...files, "tsconfig.json": JSON.stringify({ compilerOptions }) });
  const tsc = join(REPOSITORY, "node_modules/typescript/bin/tsc");
  return (await execa(process.execPath, [tsc, "-p", folder], { reject: false, all: true })).all;
}
