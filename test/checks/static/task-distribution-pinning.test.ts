import { expect, it } from "vitest";
import { describeFaults, resultOf, validateFiles } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "static.task_distribution_pinning";

describeFaults(ID);

it("has no row when no tasks are declared", async () => {
  const files = servedPackage({ validation: { task_distribution: undefined } });
  const { report } = await validateFiles(files, { level: "static", skipBuild: true });
  expect(report.results.map(({ check_id }) => check_id)).not.toContain(ID);
});

it.each([
  ["dataset_version", "1.2.0", "pass"],
  ["dataset_version", "v3", "pass"],
  ["dataset_version", "2026-03-01", "pass"],
  ["dataset_version", "latest", "fail"],
  ["dataset_version", "", "fail"],
  ["dataset_version", ">=1.0", "fail"],
  ["dataset_version", "1.x", "fail"],
  ["dataset_version", "openai/gsm8k", "fail"],
  ["dataset_version", "refs/heads/release-2", "fail"],
  ["generator_model", "gpt-4o-2024-08-06", "pass"],
  ["generator_model", "org/model-7b@4f9c2ab", "pass"],
  ["generator_model", "org/model-7b", "fail"],
  ["generator_model", "org/model-7b@main", "fail"],
])("%s %j: %s", async (key, value, status) => {
  const files = servedPackage({ validation: { task_distribution: { [key]: value } } });
  expect((await resultOf(ID, files)).status).toBe(status);
});
