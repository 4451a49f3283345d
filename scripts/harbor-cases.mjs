// Validates the Harbor tasks of a folder of cases, and compares each with its row of expected.tsv. Needs Docker.
// Usage: node scripts/harbor-cases.mjs [FOLDER] [CASE...]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { validate } from "../dist/index.js";

const [folder = "../shared/cases", ...chosen] = process.argv.slice(2);
const rows = readFileSync(join(folder, "expected.tsv"), "utf8")
  .split("\n")
  .map((line) => line.split("\t"))
  .filter(([name]) => (chosen.length > 0 ? chosen.includes(name) : name.startsWith("task-")));

for (const [name, check, level, code] of rows) {
  const build = { network: process.env.OPENENV_BUILD_NETWORK };
  const { report } = await validate(join(folder, name), { only: [check], build });
  const { status, measured, evidence } = report.results.find(({ check_id }) => check_id === check);
  const isRight =
    status === (level === "fault" ? "fail" : "pass") &&
    (level === "sound" || measured.findings.some((finding) => finding.code === code && finding.level === level));
  console.log(`${isRight ? "right" : "WRONG"} ${name}: ${status}\n${evidence.join("\n").replace(/^/gm, "    ")}`);
  if (!isRight) process.exitCode = 1;
}
