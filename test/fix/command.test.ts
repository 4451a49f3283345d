import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { TOKEN } from "../catalogue/cases/image.js";
import { dockerfile, LABELS, servedPackage } from "../catalogue/served-package.js";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";

describe("validate --fix", () => {
  const Dockerfile = `${dockerfile().replace(LABELS, "")}ENV A=${TOKEN}\n`;
  const args = ["--fix", "--skip-build", "--level", "static"];

  it("shows the diff, with no secret in it, and writes nothing unasked", async () => {
    const root = folderWith(servedPackage({ files: { Dockerfile } }));
    const { stdout } = await openenv(["validate", root, ...args]);
    expect(stdout).toMatch(/--- a\/Dockerfile\n\+\+\+ b\/Dockerfile\n@@[\s\S]*\n\+LABEL [\s\S]*Add -y/);
    expect(stdout).not.toContain(TOKEN);
    expect(readFileSync(join(root, "Dockerfile"), "utf8")).toBe(Dockerfile);
  });

  it("writes with -y, then validates, leaving stdout to the JSON", async () => {
    const root = folderWith(servedPackage({ manifest: { version: "2" } }));
    const { stdout, stderr, exitCode } = await openenv(["validate", root, ...args, "-y", "--json"]);
    expect([exitCode, JSON.parse(stdout).verdict]).toEqual([0, "warn"]);
    expect(stderr).toContain("Changed 1 file");
  });

  it("goes on after a folder that is no package", async () => {
    const root = folderWith(servedPackage({ manifest: { version: "2" } }));
    const { stdout, exitCode } = await openenv(["validate", folderWith(), root, ...args, "-y"]);
    expect([exitCode, stdout]).toEqual([2, expect.stringContaining("Changed 1 file")]);
  });

  it.each([
    [["-y"], "Add --fix"],
    [["echo", "--fix"], "part of this installation"],
    [["http://127.0.0.1:1", "--fix"], "--fix cannot be combined"],
  ])("refuses %j", async (words, message) => {
    const { stderr, failed } = await openenv(["validate", ...words], { cwd: folderWith() });
    expect([failed, stderr]).toEqual([true, expect.stringContaining(message)]);
  });
});
