import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { servedPackage } from "../catalogue/served-package.js";
import { openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";

const KINDS = [
  (index) => ({ ...servedPackage(), "number.txt": String(index) }),
  (index) => ({ "openenv.yaml": `name: old-${index}\n` }),
  () => ({ "openenv.yaml": "name: [\n" }),
  () => ({ "openenv.yaml": "name: both\n", "task.toml": "" }),
  () => ({ "task.toml": "[task]\n", "instruction.md": "Do it." }),
];

it("gives the same reports and artifacts on several threads as on one", async () => {
  const cwd = folderWith({ "out-1/.keep": "", "out-2/.keep": "" });
  for (let index = 0; index < 400; index++) writeFiles(join(cwd, "envs", `env-${index}`), KINDS[index % 5](index));
  async function validate(jobs) {
    const flags = ["--level", "static", "--skip-build", "--json", "--jobs", jobs, "--output", `out-${jobs}/all.json`];
    const { exitCode, stdout } = await openenv(["validate", "envs", "--recursive", ...flags], { cwd });
    const folder = join(cwd, `out-${jobs}`);
    const files = readdirSync(folder, { recursive: true }).sort();
    const coverage = files.filter((file) => file.endsWith("coverage.json"));
    return {
      exitCode,
      reports: JSON.parse(stdout, (key, value) => (key === "duration_s" ? 0 : value)),
      files,
      coverage: coverage.map((file) => readFileSync(join(folder, file), "utf8")),
    };
  }
  const alone = await validate("1");
  expect(alone.reports).toHaveLength(400);
  expect(alone.coverage.length).toBeGreaterThan(0);
  expect(await validate("2")).toEqual(alone);
});
