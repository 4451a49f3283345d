import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { REPOSITORY } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";

async function demo(env) {
  const temporary = folderWith();
  const { exitCode, stdout, stderr } = await execa(process.execPath, [join(REPOSITORY, "scripts/demo.mjs")], {
    env: { NO_COLOR: "1", TMPDIR: temporary, ...env },
    reject: false,
  });
  expect(exitCode, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/Created my-env.*Verdict: .*vendor.*FAIL +semantic\.floor_gap.*Caught:/s);
  expect(readdirSync(temporary).filter((name) => name.startsWith("openenv-demo"))).toEqual([]);
  return stdout;
}

it("runs the demo with no engine, and says so", async () => {
  const stdout = await demo({ DOCKER_HOST: `unix://${folderWith()}/no-engine.sock` });
  expect(stdout).toMatch(/^No Docker engine answers.*Verdict: WARN/s);
});

describeWith([engine], "the demo", () => {
  it("runs in containers", async () => expect(await demo({})).toContain("Verdict: PASS"));
});
