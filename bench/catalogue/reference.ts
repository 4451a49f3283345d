import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";
import { referenceBin } from "../../test/support/peers.js";
import { referenceEnvironment } from "../../test/support/reference.js";

const idle = [];
afterAll(() => {
  for (const { stdin } of idle) stdin.end();
});

function startLoop() {
  const script = fileURLToPath(new URL("reference_loop.py", import.meta.url));
  const env = { ...process.env, ...referenceEnvironment() };
  const { stdin, stdout } = spawn(referenceBin("python"), [script], { env, stdio: ["pipe", "pipe", "ignore"] });
  return { stdin, lines: createInterface({ input: stdout }) };
}

/** The reference's report on a package; undefined if it refuses the package. */
export async function referenceReport(root, level = "semantic") {
  const loop = idle.pop() ?? startLoop();
  loop.stdin.write(`${JSON.stringify(["validate", root, "--level", level, "--json"])}\n`);
  const printed = JSON.parse((await once(loop.lines, "line"))[0]);
  idle.push(loop);
  return printed.startsWith("{") ? JSON.parse(printed) : undefined;
}
