import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, it } from "vitest";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";

const installation = folderWith();

beforeAll(() => {
  for (const name of ["bin", "dist", "package.json"]) {
    cpSync(join(REPOSITORY, name), join(installation, name), { recursive: true });
  }
  for (const name of Object.keys(JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8")).dependencies)) {
    const link = join(installation, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(REPOSITORY, "node_modules", name), link, "junction");
  }
});

it.each([
  ["kubernetes", "@kubernetes/client-node"],
  ["novita", "novita-sandbox"],
])("says how to install the SDK for %s", async (provider, sdk) => {
  const args = [join(installation, "bin", "openenv.js"), "sandbox", "list", "--provider", provider];
  const env = { KUBECONFIG: join(installation, "none"), NOVITA_API_KEY: "" };
  const { exitCode, stderr } = await execa(process.execPath, args, { env, reject: false });
  expect(exitCode).toBe(1);
  expect(stderr).toContain(`needs the package ${sdk}, which is not installed`);
  expect(stderr).toContain(`npm install "${sdk}@^`);
});
