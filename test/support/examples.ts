import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { REPOSITORY } from "./cli.js";
import { folderWith, writeFiles } from "./folders.js";

export const docsPage = (name) => readFileSync(join(REPOSITORY, "docs", name), "utf8");

/** Runs a page's first JavaScript example where we are installed, beside a package `my-env`. Gives what it prints. */
export async function runExample(page, myEnv) {
  const cwd = folderWith({ "example.mjs": /```js\n(.*?)```/s.exec(docsPage(page))[1] });
  writeFiles(join(cwd, "my-env"), myEnv);
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(REPOSITORY, join(cwd, "node_modules", "openenv-cli"), "junction");
  return (await execa(process.execPath, ["example.mjs"], { cwd })).stdout;
}
