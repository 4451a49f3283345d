// What a user does with a remote provider, the same for each.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { openHarborEnvironment } from "../../../src/harbor/environment/environment.js";
import { connect } from "../../../src/runtime/index.js";
import { openProvider } from "../../../src/sandbox/providers.js";
import { openenv, REPOSITORY } from "../cli.js";

export const HARBOR_TEMPLATE = join(REPOSITORY, "src", "templates", "harbor");
export const harborSolution = () => readFileSync(join(HARBOR_TEMPLATE, "solution", "solve.sh"), "utf8");

const PASSING = ["runtime.startup", "runtime.observation_schema", "semantic.oracle_max"];
const SKIPPED = ["static.sbom", "runtime.host_containment", "runtime.resource_bounds", "semantic.resource_envelope"];

export async function expectRemoteValidation(folder, provider) {
  const only = [...PASSING, ...SKIPPED].flatMap((id) => ["--only", id]);
  const { stdout, stderr } = await openenv(["validate", folder, "--provider", provider, "--json", ...only]);
  expect(stdout, stderr).toMatch(/^\{/);
  const results = Object.fromEntries(JSON.parse(stdout).results.map((result) => [result.check_id, result]));
  for (const id of PASSING) expect(results[id].status, JSON.stringify(results[id])).toBe("pass");
  for (const id of SKIPPED) {
    expect(results[id].status, JSON.stringify(results[id])).toBe("skip");
    expect(results[id].evidence.join()).toContain(provider);
  }
  expect(await (await openProvider(provider)).list()).toEqual([]);
}

export async function solveHarborTemplate(provider) {
  await using tasks = await openHarborEnvironment(HARBOR_TEMPLATE, { provider });
  await using client = await connect(tasks.environment);
  await client.reset();
  expect((await client.step({ command: `id -un; ${harborSolution()}` })).observation.output).toBe("agent\n");
  expect(await client.step({ action_type: "evaluate" })).toMatchObject({ reward: 1, done: true });
  expect(await (await openProvider(provider)).list()).toEqual([]);
}
