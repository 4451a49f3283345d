import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, it } from "vitest";
import { loadPolicy } from "../../src/validation/policy.js";
import { verdictOf } from "../../src/validation/report.js";
import { assessPackage } from "../../src/validation/reporters/assessment.js";
import { FORMATS, render } from "../../src/validation/reporters/formats.js";
import { BASE } from "./samples.js";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));

it.each(["1", "2"])("a report of schema %s from 0.1.0, whose findings have no codes, still holds", async (version) => {
  const report = read(`test/reports/stored/report-v${version}.json`);
  const fitsSchema = new Ajv2020({ allowUnionTypes: true }).compile(read(`schemas/report-v${version}.schema.json`));
  const policy = loadPolicy(report.policy_version);
  expect([fitsSchema(report), verdictOf(report.results, policy)]).toEqual([true, report.verdict]);
  const assessment = assessPackage({ report, policy, root: BASE, artifacts: new Map() });
  for (const format of FORMATS) expect(await render(format, [assessment], { base: BASE })).toContain("is 7200 s");
});
