import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, it } from "vitest";
import { REPOSITORY } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";

// Each name is a promise: add one only on purpose, and never remove one.
const PROMISED = {
  "openenv-cli": {
    declarations: "dist/types/index.d.ts",
    values: `OpenEnvError RetryableError SandboxPool applyFixes connectImage defineCheck fail loadPolicy
      openHarborEnvironment openProvider pass proposeFixes skip validate`,
    types: `Check CheckContext CheckResult ConnectImageOptions Finding Lease Outcome Place Policy PoolOptions Provider
      Report Sandbox SandboxSpec SandboxedClient ValidateOptions Validation`,
  },
  "openenv-cli/runtime": {
    declarations: "dist/types/runtime/index.d.ts",
    values: "EnvironmentError connect connectSync defineEnvironment serve",
    types: `BlockingClient Client ConnectOptions Environment Random Rubric ScoredStep ServeOptions Server StepResult
      ToolDescription`,
  },
};

const sorted = (words) => words.split(/\s+/).sort();

let project: string;

// A project with our types and Node's, and none of the packages that we are built from.
beforeAll(() => {
  project = folderWith();
  const install = (from, to) => cpSync(join(REPOSITORY, from), join(project, "node_modules", to), { recursive: true });
  for (const path of ["package.json", "dist/types"]) install(path, `openenv-cli/${path}`);
  for (const name of ["@types/node", "undici-types"]) install(`node_modules/${name}`, name);
});

async function typeErrorsOf(source) {
  writeFiles(project, { "main.mts": source });
  const tsc = join(REPOSITORY, "node_modules/typescript/bin/tsc");
  const flags = "--strict --exactOptionalPropertyTypes --skipLibCheck false --noEmit --module nodenext --lib es2022";
  const options = { cwd: project, reject: false, all: true };
  return (await execa(process.execPath, [tsc, ...flags.split(" "), "main.mts"], options)).all;
}

describe.each(Object.entries(PROMISED))("%s", (name, { declarations, values, types }) => {
  it("exports these values, and no other", async () => {
    const script = `console.log(Object.keys(await import("${name}")).join(" "))`;
    const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", script], { cwd: REPOSITORY });
    expect(sorted(stdout)).toEqual(sorted(values));
  });

  it("declares those and these types, and no other", () => {
    const lines = readFileSync(join(REPOSITORY, declarations), "utf8").match(/^export .*/gm);
    const names = lines.flatMap((line) => /\{(.*)\}/.exec(line)[1].match(/\b(?!type\b)\w+/g));
    expect(names.sort()).toEqual(sorted(`${values} ${types}`));
  });

  it("passes a strict compiler that has only Node's types", async () => {
    expect(await typeErrorsOf(`export type { ${sorted(`${values} ${types}`)} } from "${name}";`)).toBe("");
  });
});

it("keeps plumbing out of the types", async () => {
  const errors = await typeErrorsOf(`
    import { openHarborEnvironment, type Sandbox } from "openenv-cli";
    (await openHarborEnvironment("a")).attemptIn;
    export type Path = Sandbox["hostPath"];`);
  expect(errors.match(/(?<=Property ')\w+(?=' does not exist)/g)).toEqual(["attemptIn", "hostPath"]);
});
