import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { validateFiles } from "../catalogue/run.js";
import { servedPackage } from "../catalogue/served-package.js";
import { openenv, REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";

const SKILL = readFileSync(join(REPOSITORY, "skills/openenv-cli/SKILL.md"), "utf8");

const add = (cwd, flags = [], home = cwd) =>
  openenv(["skills", "add", ...flags], { cwd, env: { HOME: home, USERPROFILE: home } });
const skillIn = (...folder) => readFileSync(join(...folder, "openenv-cli/SKILL.md"), "utf8");

it("is printed with the front matter that agents look for", async () => {
  const { stdout } = await openenv(["skills", "preview"]);
  expect(stdout).toBe(SKILL.trimEnd());
  expect(parse(stdout.split("---")[1])).toEqual({ name: "openenv-cli", description: expect.any(String) });
});

it("has examples that make a package that passes", async () => {
  const [manifest, oracle, canary] = [...SKILL.matchAll(/^```\w+\r?\n([\s\S]*?)^```/gm)].map(([, code]) => code);
  const files = servedPackage({
    validation: parse(manifest).validation,
    files: { "validation/oracle.py": oracle, "validation/canaries/hedge.json": canary },
  });
  const { report } = await validateFiles(files, { only: ["oracle_max", "canary_floor"] });
  expect(report.results).toMatchObject(
    ["oracle_max", "canary_floor"].map((id) => ({ check_id: `semantic.${id}`, status: "pass" })),
  );
});

it("is installed once, and linked for agents that are added later", async () => {
  const project = folderWith();
  for (const flags of [["--claude"], ["--claude", "--codex", "--cursor", "--opencode"]])
    expect((await add(project, flags)).exitCode).toBe(0);
  expect(skillIn(project, ".agents/skills")).toBe(SKILL);
  const places = readdirSync(project).map((agent) => realpathSync(join(project, agent, "skills/openenv-cli")));
  expect([places.length, new Set(places).size]).toEqual([5, 1]);
});

it("goes into the home folder with --global, and into one folder with --dest", async () => {
  const [project, home] = [folderWith(), folderWith()];
  await add(project, ["-g", "--opencode"], home);
  await add(project, ["--dest=~/mine"], home);
  expect([skillIn(home, ".config/opencode/skills"), skillIn(home, "mine")]).toEqual([SKILL, SKILL]);
  expect(await add(project, ["--dest", "a", "--claude"])).toMatchObject({ exitCode: 1 });
  expect(readdirSync(project)).toEqual([]);
});

it("replaces another version only with --force, and writes nothing before", async () => {
  const project = folderWith({ ".claude/skills/openenv-cli/SKILL.md": "mine" });
  expect(await add(project, ["--claude"])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("--force") });
  expect([existsSync(join(project, ".agents")), skillIn(project, ".claude/skills")]).toEqual([false, "mine"]);
  await add(project, ["--claude", "--force"]);
  writeFileSync(join(project, ".agents/skills/openenv-cli/SKILL.md"), "older");
  expect((await add(project)).exitCode).toBe(1);
  await add(project, ["--force"]);
  expect(skillIn(project, ".claude/skills")).toBe(SKILL);
});

it("survives an agent's folder that is a link to the shared one", async () => {
  const project = folderWith({ ".claude/settings.json": "{}" });
  mkdirSync(join(project, ".agents/skills"), { recursive: true });
  symlinkSync("../.agents/skills", join(project, ".claude/skills"), "junction");
  await add(project, ["--claude", "--force"]);
  expect(skillIn(project, ".claude/skills")).toBe(SKILL);
});

it("names a path that is in the way", async () => {
  const { exitCode, stderr } = await add(folderWith({ ".agents": "a file" }));
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/could not be installed.*\.agents.*\nFix: /)]);
});
