import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { pruneSandboxes } from "../../src/sandbox/inventory.js";
import { LABELS, ownershipOf, sandboxLabels } from "../../src/sandbox/ownership.js";
import { temporaryFolder } from "../../src/sandbox/temporary-folder.js";
import { openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";

const endedPid = String(spawnSync(process.execPath, ["-e", ""]).pid);
const record = (id, changes = {}) => ({
  id,
  image: "i",
  createdAt: new Date(),
  labels: { ...sandboxLabels(id, {}), ...changes },
});

describe("ownership", () => {
  it.each([
    ["owned", "by this process", {}],
    ["orphaned", "when its process has ended", { [LABELS.pid]: endedPid }],
    ["expired", "past its lifetime, even on another machine", { [LABELS.expires]: "1", [LABELS.machine]: "other" }],
    ["elsewhere", "on another machine", { [LABELS.pid]: endedPid, [LABELS.machine]: "other" }],
    ["elsewhere", "with labels that make no sense", { [LABELS.pid]: "-1", [LABELS.expires]: "" }],
  ])("is %s %s", (ownership, _, changes) => expect(ownershipOf(record("a", changes))).toBe(ownership));

  it.skipIf(process.platform === "win32")("is not inherited by a later process with the same id", () => {
    expect(ownershipOf(record("a", { [LABELS.started]: "1" }))).toBe("orphaned");
  });

  it("cannot be overridden by a spec's own labels", () => {
    expect(sandboxLabels("a", { labels: { [LABELS.pid]: "1", run: "x" } })).toMatchObject({
      [LABELS.pid]: `${process.pid}`,
      run: "x",
    });
  });
});

describe("prune", () => {
  it("goes on past a failure, and leaves what is owned or not ours", async () => {
    const dead = { [LABELS.pid]: endedPid };
    const records = [
      record("stuck", dead),
      record("dead", dead),
      record("mine"),
      record("foreign", { ...dead, [LABELS.sandbox]: "" }),
    ];
    const remove = vi.fn(async (id) => id === "stuck" && Promise.reject(new Error("busy")));
    expect(await pruneSandboxes({ providers: [{ name: "fake", list: async () => records, remove }] })).toMatchObject({
      removed: [{ id: "dead" }],
      kept: [{ id: "mine" }],
      failed: [{ id: "stuck", error: "busy" }],
    });
    expect(remove).toHaveBeenCalledTimes(2);
  });
});

describe("openenv sandbox", () => {
  function machineWith(files) {
    const folder = folderWith(files);
    return { env: { TMPDIR: folder, TEMP: folder, DOCKER_HOST: `unix://${join(folder, "none.sock")}` } };
  }

  it("lists and prunes local processes without an engine, and says that it has none", async () => {
    const id = "openenv-0123456789ab";
    const machine = machineWith({
      [`${id}/record.json`]: JSON.stringify({ ...record(id, { [LABELS.pid]: endedPid }), leaders: [] }),
    });
    const { stdout, stderr } = await openenv(["sandbox", "list"], machine);
    expect(stdout).toMatch(
      /^ID +PROVIDER +STATE +AGE +IMAGE\nopenenv-0123456789ab +process +orphaned +\d+ s +i\n\n.*1 sandbox\.$/,
    );
    expect(stderr).toContain("No Docker engine answers");
    expect((await openenv(["sandbox", "prune", "--sandbox", "process"], machine)).stdout).toMatch(
      /Removed 1 sandbox\.$/,
    );
    expect((await openenv(["sandbox", "list", "--provider", "process"], machine)).stdout).toBe("No sandboxes.");
  });

  it("prunes the temporary folder of a run that was killed, and keeps that of one that runs", async () => {
    const machine = machineWith({ "openenv-build-abc123/mine.txt": "not ours" });
    const { TMPDIR } = machine.env;
    vi.stubEnv("TMPDIR", TMPDIR).stubEnv("TEMP", TMPDIR);
    await using live = await temporaryFolder("build").finally(() => vi.unstubAllEnvs());
    const killed = live.path.replace(`-${process.pid}-`, `-${endedPid}-`);
    writeFiles(killed, { "context/Dockerfile": "FROM scratch" });
    const prune = async (...flags) =>
      (await openenv(["sandbox", "prune", "--provider", "process", ...flags], machine)).stdout;

    expect(await prune("--label", "run=other")).toBe("Removed 0 sandboxes.");
    expect(JSON.parse(await prune("--dry-run", "--json")).folders).toEqual([{ path: killed }]);
    expect(await prune()).toBe(`Removed the temporary folder ${killed}.\nRemoved 0 sandboxes.`);
    expect([killed, live.path, join(TMPDIR, "openenv-build-abc123")].map(existsSync)).toEqual([false, true, true]);
  });

  it("fails when the provider that was asked for does not answer", async () => {
    const { exitCode, stderr } = await openenv(["sandbox", "prune", "--provider", "docker"], machineWith({}));
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("No Docker engine answers")]);
  });
});
