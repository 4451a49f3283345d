// What a user does without a container engine. `wine` runs it on node.exe, and it runs on Windows or macOS as it is.
//
//   node scripts/engines/no-engine-job.mjs NODE_MODULES    those of the typescript template, installed for this system

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, collectOracle, openenv, runSteps, validate } from "./steps.mjs";

const folder = mkdtempSync(join(tmpdir(), "no engine "));

for (const template of ["typescript", "mcp", "python", "harbor"]) {
  const environment = join(folder, `my_${template}`);
  await runSteps(template, {
    init: () => void openenv("init", environment, "--template", template, "--no-install"),
    "validate --level static": () => validate([environment, "--level", "static", "--skip-build"], /--skip-build/),
    ...(template !== "harbor" && {
      "push --dry-run": () => void openenv("push", environment, "--dry-run", "--repo-id", "me/my-env"),
    }),
  });
}

const answers = (url) => fetch(`${url}/health`).then(Boolean, () => false);

async function serveAndKill(environment) {
  const server = spawn(process.execPath, [CLI, "serve", environment, "--port", "0"]);
  server.stderr.resume();
  let url = "";
  try {
    const [line] = await Promise.race([once(createInterface(server.stdout), "line"), once(server, "exit")]);
    url = /http\S+/.exec(line)?.[0] ?? assert.fail(`It ended with ${line}.`);
    openenv("validate", url);
  } finally {
    server.kill("SIGKILL");
  }
  for (let tries = 0; await answers(url); tries++) {
    assert.ok(tries < 100, "The server outlived the command.");
    await sleep(200);
  }
}

const environment = join(folder, "my_typescript");
cpSync(process.argv[2], join(environment, "node_modules"), { recursive: true });
await runSteps("typescript", {
  "validate --sandbox process": () => validate([environment, "--sandbox", "process"], /process provider/),
  "collect --sandbox process": () => collectOracle(environment, join(folder, "run"), "--sandbox", "process"),
  "serve, validate its address, kill it": () => serveAndKill(environment),
});
rmSync(folder, { recursive: true, maxRetries: 5 });
