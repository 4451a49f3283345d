import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fail, pass, skip } from "../../src/validation/check.js";
import { loadPolicy } from "../../src/validation/policy.js";
import { validate } from "../../src/validation/validate.js";
import { servedPackage } from "../catalogue/served-package.js";
import { folderWith, writeFiles } from "../support/folders.js";

const statuses = ({ results }) => Object.fromEntries(results.map(({ check_id, status }) => [check_id, status]));

/** Runs checks of one's own, under a policy that lists them alone. */
async function runOwn(checks, { severity = "fail", ...options } = {}) {
  const entries = checks.map(({ id }) => ({ check_id: id, level: 1, lane: "local", severity }));
  const policy = { ...loadPolicy("v2"), policy_version: "house", entries };
  return (await validate(folderWith(servedPackage()), { checks, policy, skipBuild: true, ...options })).report;
}

describe("checks and a policy of one's own", () => {
  const broken = () => {
    throw new TypeError("oops");
  };
  it.each([
    ["pass", "fail", () => pass("seen")],
    ["warn", "fail", () => skip("not here")],
    ["fail", "fail", () => fail({ message: "seen" })],
    ["warn", "warn", () => fail({ message: "seen" })],
    ["warn", "advisory", () => fail({ message: "seen" })],
    ["fail", "advisory", broken],
  ])("give the verdict %s at severity %s (%#)", async (verdict, severity, run) => {
    expect(await runOwn([{ id: "house.rule", run }], { severity })).toMatchObject({ verdict, policy_version: "house" });
  });

  it("run side by side, after what they depend on", async () => {
    let release: (value: unknown) => void;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const report = await runOwn([
      { id: "house.waits", run: () => released.then(() => fail({ message: "seen" })) },
      { id: "house.releases", run: () => release() ?? pass("seen") },
      { id: "house.blocked", dependsOn: ["house.waits"], run: broken },
      { id: "house.elsewhere", appliesTo: () => false, run: broken },
    ]);
    expect(statuses(report)).toEqual({ "house.waits": "fail", "house.releases": "pass", "house.blocked": "skip" });
  });

  it("have their cleanup run, and a failed one reported", async () => {
    const run = ({ defer }) => defer(() => Promise.reject(new Error("still there"))) ?? pass("seen");
    const { results, verdict } = await runOwn([{ id: "static.manifest", run }]);
    expect([verdict, results[0].evidence[0]]).toEqual(["fail", "Cleaning up failed: still there"]);
  });

  it("never pass when the run is interrupted", async () => {
    const interrupt = new AbortController();
    const report = await runOwn([{ id: "house.rule", run: () => interrupt.abort() ?? pass("seen") }], {
      signal: interrupt.signal,
    });
    expect([report.verdict, statuses(report)]).toEqual(["fail", { "house.rule": "error" }]);
  });

  it("are refused when the policy lacks them, or when they depend on each other", async () => {
    const own = { id: "house.rule", dependsOn: ["house.rule"], run: broken };
    await expect(validate(folderWith(servedPackage()), { checks: [own] })).rejects.toMatchObject({
      exitCode: 3,
      message: expect.stringMatching(/no entry/),
    });
    await expect(runOwn([own])).rejects.toThrow(/depend on each other/);
  });
});

describe("a run", () => {
  const run = async (root, options) => (await validate(root, { provider: "process", ...options })).report;

  it("of single checks shows a dependency only when it stands in the way", async () => {
    const only = ["state_contract"];
    expect(statuses(await run(folderWith(servedPackage()), { only }))).toEqual({ "runtime.state_contract": "pass" });
    expect(statuses(await run(folderWith(servedPackage({ setup: "process.exit(1);" })), { only }))).toEqual({
      "runtime.startup": "fail",
      "runtime.state_contract": "skip",
    });
  });

  it.each([
    [{ only: ["runtime.seed_contrl"] }, /Did you mean runtime.seed_control/],
    [{ only: ["runtime.startup"], level: "static", policy: "v2" }, /Raise the level/],
    [{ policy: "v1" }, /Use policy v2/],
  ])("refuses the options %j", async (options, fix) => {
    await expect(run(folderWith(servedPackage()), options)).rejects.toMatchObject({
      exitCode: 3,
      fix: expect.stringMatching(fix),
    });
  });

  it("vouches for nothing if the package changes under it", async () => {
    const root = folderWith(servedPackage());
    const checks = [
      {
        id: "runtime.state_contract",
        dependsOn: ["runtime.startup"],
        run: () => writeFiles(root, { "new.txt": "" }) && pass("seen"),
      },
    ];
    const report = await run(root, { only: ["startup", "state_contract"], checks });
    expect([report.verdict, statuses(report)]).toEqual([
      "fail",
      { "runtime.startup": "error", "runtime.state_contract": "skip" },
    ]);
  });

  it.skipIf(process.platform === "win32")("starts nothing in a package with a link that leads out", async () => {
    const root = folderWith(servedPackage());
    symlinkSync(folderWith(), join(root, "out"));
    const report = await run(root, { only: ["manifest", "startup"] });
    expect([report.source_digest, statuses(report)]).toEqual([
      "",
      { "static.manifest": "error", "runtime.startup": "skip" },
    ]);
  });
});
