import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, vi } from "vitest";
import { LABELS } from "../../src/sandbox/ownership.js";
import { dockerfile, servedPackage } from "../catalogue/served-package.js";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";

const HANGING_STEP = { environment: '{ step: () => new Promise(() => console.log("stepping")) }' };

const listed = async (kind, pid) =>
  (await execa("docker", [...kind, "-q", "--filter", `label=${LABELS.pid}=${pid}`])).stdout;

/** Starts `openenv validate` with a temporary folder of its own, to see what it leaves there. */
function start(changes, { env = {}, args = ["--only", "runtime.startup"] } = {}) {
  const temporary = folderWith();
  const running = openenv(["validate", folderWith(servedPackage(changes)), ...args], {
    env: { TMPDIR: temporary, TEMP: temporary, ...env },
  });
  return { running, temporary };
}

async function expectOneMessage({ running, temporary }, exitCode, message) {
  const { stdout, stderr, exitCode: actual } = await running;
  expect(stdout).toMatch(message);
  expect(actual).toBe(exitCode);
  expect(stdout.match(/^ {2}(FAIL|ERROR) /gm) ?? []).toHaveLength(exitCode);
  expect(stdout + stderr).not.toMatch(/Internal error|^\s+at .*:\d+:\d+/m);
  expect(readdirSync(temporary)).toEqual([]);
}

describe("without an engine", () => {
  it("a broken manifest gives one message", async () => {
    await expectOneMessage(
      start({ files: { "openenv.yaml": "name: [a\n" } }, { args: ["--skip-build"] }),
      1,
      /openenv\.yaml[\s\S]*not valid YAML|not valid YAML[\s\S]*openenv\.yaml/,
    );
  });

  it.skipIf(process.platform === "win32")(
    "a stopped engine is no fault of the package, but fails --strict",
    async () => {
      const env = { DOCKER_HOST: `unix://${join(folderWith(), "stopped.sock")}` };
      await expectOneMessage(start({}, { env, args: [] }), 0, /--sandbox process[\s\S]*Verdict: WARN/);
      expect((await start({}, { env, args: ["--strict"] }).running).exitCode).toBe(1);
    },
  );
});

describeWith([engine], "in a container", () => {
  async function expectNothingLeft(run, message) {
    await expectOneMessage(run, 1, message);
    for (const kind of [
      ["ps", "-a"],
      ["network", "ls"],
      ["volume", "ls"],
    ])
      expect(await listed(kind, run.running.pid)).toBe("");
  }

  it("a failing build gives one message", async () => {
    await expectNothingLeft(
      start({ files: { Dockerfile: dockerfile({ steps: "RUN echo out of luck; exit 4" }) } }),
      /out of luck/,
    );
  });

  it("a server that never listens gives one message", async () => {
    const setup = 'console.log("thinking"); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);';
    await expectNothingLeft(
      start({ setup }, { env: { OPENENV_START_TIMEOUT: "5" } }),
      /did not answer GET \/health within 5 s/,
    );
  });

  it("a step that hangs gives one message", async () => {
    await expectNothingLeft(
      start({ ...HANGING_STEP, validation: { resources: { episode_timeout_s: 5 } } }),
      /Step 1 was not answered within/,
    );
  });

  it.skipIf(process.platform === "win32").each(["SIGINT", "SIGTERM"])(
    "%s during a step still reports, and leaves nothing",
    async (signal) => {
      const run = start(HANGING_STEP, { args: ["--only", "state_contract"] });
      const log = async () => (await execa("docker", ["logs", await listed(["ps"], run.running.pid)])).stdout;
      await vi.waitFor(async () => expect(await log()).toContain("stepping"), { timeout: 120_000, interval: 300 });
      run.running.kill(signal);
      await expectNothingLeft(run, /ERROR runtime\.startup[\s\S]*interrupted/);
    },
  );
});
