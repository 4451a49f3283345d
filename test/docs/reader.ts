import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { shellEnv } from "../scaffold/shell.js";
import { CLI, REPOSITORY } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { peer } from "../support/peers.js";

export const posixShell = peer("a POSIX shell", () => process.platform !== "win32");

/** A reader of the manual, in a project where we are installed and, if its files are given, a package `my-env`. */
export function reader({ myEnv = {}, env = {}, path = [] } = {}) {
  const home = folderWith();
  writeFiles(join(home, "my-env"), myEnv);
  mkdirSync(join(home, "node_modules"));
  symlinkSync(REPOSITORY, join(home, "node_modules", "openenv-cli"), "junction");
  const bin = folderWith({ openenv: `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  const PATH = [...path, bin, shellEnv.PATH].join(delimiter);
  const variables = { ...shellEnv, npm_config_prefer_offline: "true", PATH, ...env };

  const start = (script, folder = ".") =>
    execa("sh", ["-ec", script], { cwd: join(home, folder), env: variables, extendEnv: false, reject: false });
  return {
    home,
    start,
    /** Runs shell lines up to the first that fails, and gives what they print. */
    async type(script, { folder, exitCode = 0 } = {}) {
      const result = await start(script, folder);
      expect(result.exitCode, `${script}\n${result.stdout}\n${result.stderr}`).toBe(exitCode);
      return result.stdout;
    },
    /** Runs a JavaScript module, and gives what it prints. */
    async run(code) {
      writeFiles(home, { "example.mjs": code });
      return (await execa(process.execPath, ["example.mjs"], { cwd: home })).stdout;
    },
  };
}
