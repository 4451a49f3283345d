import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { parseDocument } from "yaml";
import { dockerfile, LABELS, SOUND_VALIDATION, servedPackage } from "../catalogue/served-package.js";
import { REPOSITORY } from "../support/cli.js";
import { writeFiles } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";
import { block, linesOf } from "./blocks.js";
import { posixShell, reader } from "./reader.js";

const example = block("docs/adopting.md", "proposeFixes");

describeWith([engine, posixShell], "adopting a package", () => {
  it("takes it from fail to pass with the three commands", async () => {
    const [look, fix, prove] = linesOf(block("docs/adopting.md", "--fix"));
    const myEnv = servedPackage({
      manifest: { validation: undefined },
      files: { "validation/runtime.json": undefined },
    });
    const { home, type } = reader({ myEnv });
    // The last command runs every check, so the first two need not.
    const briefly = "--only static.manifest";
    expect(await type(`${look} ${briefly}`, { exitCode: 1 })).toContain("--fix");
    expect(await type(`${fix} -y ${briefly}`)).toContain("+validation:");

    const manifest = parseDocument(readFileSync(join(home, "my-env/openenv.yaml"), "utf8"));
    manifest.setIn(["validation", "capabilities", "oracle"], SOUND_VALIDATION.capabilities.oracle);
    writeFiles(home, { "my-env/openenv.yaml": String(manifest) });
    expect(await type(prove)).toContain("Verdict: PASS");
  });

  it("works from code", async () => {
    const { home, run } = reader({ myEnv: servedPackage({ files: { Dockerfile: dockerfile().replace(LABELS, "") } }) });
    expect(await run(example)).toContain("+LABEL");
    expect(readFileSync(join(home, "my-env/Dockerfile"), "utf8")).toContain('image.title="sums"');
  });
});

it("the example of adopting from code type-checks", async () => {
  const cwd = writeFiles(reader().home, { "example.mts": example });
  const tsc = [join(REPOSITORY, "node_modules/typescript/bin/tsc"), "--noEmit", "--strict", "--module", "nodenext"];
  const types = ["--types", "node", "--typeRoots", join(REPOSITORY, "node_modules/@types")];
  const result = await execa(process.execPath, [...tsc, ...types, "example.mts"], { cwd, reject: false });
  expect(result).toMatchObject({ stdout: "", exitCode: 0 });
});
