import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { REPOSITORY } from "../support/cli.js";
import { bundle, typeErrorsIn } from "./bundles.js";

const page = readFileSync(join(REPOSITORY, "docs/runtime.md"), "utf8");
const examples = Object.fromEntries(
  [...page.matchAll(/```ts\n\/\/ (\S+)\n(.*?)```/gs)].map(([, name, code]) => [name, code]),
);

it.each(["play.ts", "shop.ts", "slogan.ts"])("the example %s prints what it says", async (name) => {
  const [, expected] = /console\.log.* \/\/ (.+)/.exec(examples[name]);
  expect((await execa(process.execPath, [bundle(examples[name], examples)])).stdout).toBe(expected);
});

it("the examples type-check", async () => expect(await typeErrorsIn(examples)).toBe(""));

it("every variable that the server reads is documented", () => {
  const variables = readFileSync(join(REPOSITORY, "src/runtime/server/settings.ts"), "utf8").match(
    /(?<=")[A-Z_]{4,}(?=")/g,
  );
  expect(variables.filter((name) => !page.includes(`\`${name}\``) && name !== "INVALID_SETTING")).toEqual([]);
});
