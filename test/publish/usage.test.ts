import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { openenv } from "../support/cli.js";
import { folderWith } from "../support/folders.js";
import { dryRun, failureOf, packageWith, pathsOf, useHubs } from "../support/publishing.js";

const newHub = useHubs();

describe("usage", () => {
  it.each([
    ["push --interface --no-interface", "--interface and --no-interface cannot be used together"],
    ["push --repo-id a/b/c", "is not a repository id"],
    ["push --registry r.test --private -e A=1", "--private and --env-var cannot be used with --registry"],
    ["push --secret hunter2", "--secret number 1 has no value"],
    ["push --validate fully", "--validate fully is not a level"],
    ["fork demo", "names no owner"],
  ])("`%s` is a usage error, before any request", async (line, message) => {
    const hub = await newHub();
    const { exitCode, stderr } = await openenv(line.split(" "), { cwd: packageWith(), env: hub.env });
    expect([exitCode, hub.requests]).toEqual([2, []]);
    expect(stderr).toMatch(/^Error: [^\n]+(\nFix: [^\n]+)?$/);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("hunter2");
  });

  const forSpace = {
    repoId: "a",
    hardware: "t4-small",
    secrets: { A: "1" },
    createPr: true,
    delete: ["*"],
    count: 2,
    wait: false,
  };
  const forImage = { tags: ["1"], attachReports: true, skipStart: true, build: { platform: "linux/amd64" } };
  it.each([
    ...Object.entries(forSpace).map(([key, value]) => ({ registry: "r.test", [key]: value })),
    ...Object.entries(forImage).map(([key, value]) => ({ [key]: value })),
    { build: { buildArgs: { A: "1" } } },
    { createPr: true, count: 2 },
    { createPr: true, secrets: { A: "1" } },
  ])("refuses %j, in which an option would have no effect", async (options) => {
    expect(await failureOf(dryRun(folderWith(), options))).toMatch(/^--[a-z-]+ cannot be used/);
  });

  it("takes the word after --validate for the folder, and lets a failing verdict stop the push", async () => {
    const hub = await newHub();
    const folder = packageWith({}, { validation: { reward: { range: [1, 0] } } });
    const env = { ...hub.env, DOCKER_HOST: `unix://${folder}/none.sock` };
    const { exitCode, stderr } = await openenv(["push", "--validate", folder], { env });
    expect([exitCode, hub.requests]).toEqual([1, []]);
    expect(stderr).toMatch(/Validation failed, so nothing was pushed\.\n.*openenv\.yaml.*\[static\.manifest\]/);
  });

  it("pushes a ready-made environment by its name", async () => {
    expect(pathsOf(await dryRun("echo"))).toContain("dist/server.mjs");
  });

  it("runs the dry runs that the manual shows", async () => {
    const hub = await newHub();
    const manual = readFileSync(new URL("../../docs/publishing.md", import.meta.url), "utf8");
    const lines = [...manual.matchAll(/^openenv (push .*?) *(?:#.*)?$/gm)].map(([, line]) => line.split(" "));
    expect(lines.length).toBeGreaterThan(2);
    const cwd = packageWith({ ".env": "A=1" });
    for (const line of lines.filter((words) => !words.includes("--validate"))) {
      const { exitCode, stderr } = await openenv([...line, "--dry-run"], {
        cwd,
        env: { ...hub.env, OPENAI_API_KEY: "k" },
      });
      expect(exitCode, stderr).toBe(0);
    }
  });
});
