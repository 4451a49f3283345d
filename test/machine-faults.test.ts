import { spawnSync } from "node:child_process";
import { closeSync, openSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Cache } from "../src/support/cache.js";
import { CLI, openenv } from "./support/cli.js";
import { folderWith } from "./support/folders.js";

afterEach(() => vi.unstubAllEnvs());

describe.runIf(process.platform === "linux")("a machine that refuses a write", () => {
  const VALIDATE = ["validate", "wordle", "--level", "static", "--skip-build"];

  it("has a full stdout named in one message, with exit code 1", async () => {
    const full = openSync("/dev/full", "w");
    const running = spawnSync(process.execPath, [CLI, ...VALIDATE], {
      stdio: ["ignore", full, "pipe"],
      encoding: "utf8",
    });
    closeSync(full);
    expect(running).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("The output cannot be written: the disk is full."),
    });
    expect(running.stderr).not.toMatch(/ENOSPC|\n +at /);
  });

  it("has a full disk named by the file that the user asked for", async () => {
    const report = join(folderWith(), "report.md");
    symlinkSync("/dev/full", report);
    const { exitCode, stderr } = await openenv([...VALIDATE, "-o", report]);
    expect(exitCode).not.toBe(0);
    expect(stderr).toMatch(/report\.md cannot be written: the disk is full/);
    expect(stderr).not.toContain("ENOSPC");
  });

  // Only root may mount, and not in every container.
  it.runIf(spawnSync("unshare", ["--mount", "true"]).status === 0).each([
    ["init", ["init", "full/new", "--yes", "--no-install"], ""],
    ["collect", ["collect", "wordle", "--player", "oracle", "--sandbox", "process", "-o", "full/new"], "new\n"],
  ])("has a full disk named by %s, which leaves no file", (_, args, left) => {
    const fill = "mkdir full; mount -t tmpfs -o size=4k full full; echo >full/.fill";
    const script = `${fill}; "$@"; rm full/.fill; find full -mindepth 1 -printf '%P\\n'`;
    const { stdout, stderr } = spawnSync(
      "unshare",
      ["--mount", "sh", "-c", script, "-", process.execPath, CLI, ...args],
      {
        cwd: folderWith(),
        encoding: "utf8",
      },
    );
    expect(stderr).toMatch(/full\/new cannot be written: the disk is full/);
    expect(stdout).toBe(left);
  });

  it("does without a cache whose folder cannot be made", async () => {
    vi.stubEnv("OPENENV_CACHE_DIR", "/proc/openenv/cache");
    const cache = new Cache("test");
    await cache.set("key", 1);
    expect(await cache.get("key")).toBeUndefined();
  });
});
