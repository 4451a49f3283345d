// What the two jobs share: running the built command, and reporting named steps.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../bin/openenv.js", import.meta.url));

export const run = (program, args) => spawnSync(program, args, { encoding: "utf8", maxBuffer: 1 << 28 });

export function outputOf({ status, stdout, stderr, error }) {
  assert.equal(status, 0, error ?? `Exit code ${status}\n${stdout}${stderr}`);
  return stdout.trim();
}

export const openenv = (...args) => outputOf(run(process.execPath, [CLI, ...args]));

/** Validates, and fails unless each check passes, or is skipped for a reason that matches `excuse`. */
export function validate(args, excuse) {
  const validated = run(process.execPath, [CLI, "validate", ...args, "--json"]);
  const { results } = JSON.parse(validated.stdout || outputOf(validated));
  const others = results.filter(({ status }) => status !== "pass");
  const isExcused = ({ status, evidence }) => status === "skip" && excuse?.test(evidence[0]);
  const shortfalls = others.filter((row) => !isExcused(row));
  const described = shortfalls.map(({ check_id, status, evidence }) => [`${check_id}: ${status}`, ...evidence]);
  assert.ok(shortfalls.length === 0, described.flat().join("\n"));
  outputOf(validated);
  return `${results.length - others.length} of ${results.length} checks passed`;
}

export function collectOracle(environment, output, ...flags) {
  const args = ["--player", "oracle", "--eval", "-n", "1", "-o", output, "--json", ...flags];
  const summary = JSON.parse(openenv("collect", environment, ...args));
  assert.equal(summary.reward?.mean, 1, JSON.stringify(summary));
  return "the oracle earned 1";
}

/** A step that fails does not stop the next, so that one slow run shows all that a platform lacks. */
export async function runSteps(subject, steps) {
  for (const [name, step] of Object.entries(steps)) {
    const began = performance.now();
    const line = (status) => `${status} ${subject}: ${name} (${Math.round((performance.now() - began) / 1000)} s)`;
    try {
      const result = await step();
      console.log(result ? `${line("PASS")}: ${result}` : line("PASS"));
    } catch (error) {
      console.log(`${line("FAIL")}\n${error.message.replace(/^/gm, "    ")}`);
      process.exitCode = 1;
    }
  }
}
