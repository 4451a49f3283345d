import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { readHarborTask } from "../../src/package/harbor/read.js";
import { validateFiles } from "../catalogue/run.js";
import { servedPackage } from "../catalogue/served-package.js";
import { taskPackage } from "../catalogue/task-package.js";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";

const examplesIn = (page) =>
  [...readFileSync(join(REPOSITORY, "docs", page), "utf8").matchAll(/^```\w+\n([\s\S]*?)^```/gm)].map(
    ([, code]) => code,
  );

it("the examples of docs/rewards.md make a package that passes", async () => {
  const [declaration, plan, oracle, canary] = examplesIn("rewards.md");
  const files = servedPackage({
    validation: parse(declaration),
    files: {
      "validation/runtime.json": plan,
      "validation/oracle.mjs": oracle,
      "validation/canaries/hedge.json": canary,
    },
  });
  const { report } = await validateFiles(files, { only: ["oracle_max", "floor_gap", "canary_floor"] });
  expect(report.results.map(({ status }) => status)).toEqual(["pass", "pass", "pass"]);
});

it("the declarations of docs/harbor.md are valid", () => {
  const [, contract] = examplesIn("harbor.md");
  const { problems, manifest } = readHarborTask(folderWith(taskPackage({ contract: JSON.parse(contract) })));
  expect([problems, manifest.capabilities.canaries]).toEqual([[], "validation/canaries"]);
});
