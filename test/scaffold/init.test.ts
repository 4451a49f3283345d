import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { readPackage } from "../../src/package/read.js";
import { runtimeCopy, runtimeCopyUpdates } from "../../src/package/runtime-copy.js";
import { TEMPLATE_NAMES, TEMPLATES } from "../../src/scaffold/catalogue.js";
import { findDestination, suggestName } from "../../src/scaffold/destination.js";
import { renderTemplate } from "../../src/scaffold/render.js";
import { scaffold } from "../../src/scaffold/scaffold.js";
import { CLI, openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";

const init = (cwd, ...args) => openenv(["init", "--no-install", ...args], { cwd });
const onPosix = it.skipIf(process.platform === "win32");
/** A PATH whose `npm` is this shell script. */
const pathWithNpm = (script) => folderWith({ npm: `#!/bin/sh\n${script}\n` }) + delimiter + process.env.PATH;

describe.each(TEMPLATE_NAMES)("the %s template", (template) => {
  it.each(["guess_env", "Guess-2.0", "yes", "null"])("makes a valid package called %s", async (name) => {
    const { folder } = await scaffold({ name, template, outputDir: folderWith(), install: false });
    const source = await readPackage(folder);
    expect(source.problems).toEqual([]);
    expect(source.manifest.name.split("/").at(-1)).toBe(name);
    expect(existsSync(join(folder, TEMPLATES[template].startAt))).toBe(true);
  });

  it("keeps no placeholder, digest or download address", () => {
    for (const [file, text] of renderTemplate(template, "other")) {
      expect(
        text.match(/my-env|__OPENENV_VERSION__|@sha256:|"resolved":|^# syntax=|--index-url/m)?.[0],
        file,
      ).toBeUndefined();
    }
  });
});

it("keeps the files that the two TypeScript templates share the same", () => {
  const [typescript, mcp] = [renderTemplate("typescript", "a"), renderTemplate("mcp", "a")];
  for (const file of ["package.json", "package-lock.json", "build.mjs", "tsconfig.json", ".npmrc", "src/server.ts"]) {
    expect(typescript.has(file), file).toBe(true);
    expect(mcp.get(file), file).toBe(typescript.get(file));
  }
});

describe("openenv init", () => {
  it("writes a TypeScript environment by default, and ends with the next commands", async () => {
    const cwd = folderWith();
    const { exitCode, stdout } = await init(cwd, "demo");
    expect(exitCode).toBe(0);
    expect(readdirSync(join(cwd, "demo"))).toEqual(
      expect.arrayContaining([".gitignore", ".dockerignore", "Dockerfile", "package-lock.json", "vendor"]),
    );
    expect(stdout).toMatch(/cd demo\n {2}npm ci\n.* serve --reload .*\n.* validate --strict .*\n.* push /);
  });

  onPosix("makes the oracle executable", async () => {
    const { folder } = await scaffold({ name: "a", outputDir: folderWith(), install: false });
    expect(statSync(join(folder, "validation/oracle.mjs")).mode & 0o100).toBe(0o100);
  });

  onPosix("calls the command by a name that leads to this installation", async () => {
    expect((await init(folderWith(), "a")).stdout).toContain(`node ${CLI} validate`);
    const bin = folderWith();
    symlinkSync(CLI, join(bin, "openenv"));
    const { stdout } = await openenv(["init", "a", "--no-install"], { cwd: folderWith(), env: { PATH: bin } });
    expect(stdout).toContain("\n  openenv validate");
  });

  onPosix("quotes a folder that a shell would misread", async () => {
    const { stdout } = await init(folderWith(), "a", "-o", "Ann's $envs");
    expect(stdout).toContain("cd 'Ann'\\''s $envs/a'");
  });

  it("takes a path, or the current folder when it holds only .git", async () => {
    const cwd = folderWith({ "here/.git/HEAD": "" });
    await init(cwd, "envs/deep");
    expect((await readPackage(join(cwd, "envs/deep"))).manifest.name).toBe("deep");
    const { stdout } = await init(join(cwd, "here"), ".");
    expect((await readPackage(join(cwd, "here"))).manifest.name).toBe("here");
    expect(stdout).not.toContain("cd ");
  });

  it("asks nothing without a terminal: it needs a name, or --yes", async () => {
    const cwd = folderWith();
    expect(await init(cwd)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("needs a name") });
    expect((await init(cwd, "--yes")).exitCode).toBe(0);
    expect(readdirSync(cwd)).toEqual(["my-env"]);
  });

  it.each([
    [["my env"], "Try my-env."],
    [["café"], "Try cafe."],
    [["2048"], "start with a letter"],
    [['a"; rm x'], "Try a-rm-x."],
    [[""], "The name is empty."],
    [["nul"], "reserved"],
    [["a".repeat(65)], "longer than 64"],
    [["a", "-t", "rust"], "typescript, mcp, python, harbor"],
    [["taken"], "is not empty: it holds notes.txt"],
    [["file"], "exists and is not a folder"],
    [["a", "-o", "file"], "part of its path is a file"],
  ])("refuses %j and writes nothing", async (args, message) => {
    const cwd = folderWith({ "taken/notes.txt": "mine", file: "mine" });
    expect(await init(cwd, ...args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
    expect(readdirSync(cwd, { recursive: true }).sort()).toEqual(["file", "taken", join("taken", "notes.txt")]);
  });

  onPosix("leaves nothing, not even the parents it made, when the install fails", async () => {
    const cwd = folderWith();
    const env = { PATH: pathWithNpm("mkdir node_modules; echo 'npm error offline' >&2; exit 1") };
    const { exitCode, stderr } = await openenv(["init", "a", "-o", "new/parents"], { cwd, env });
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/npm error offline[\s\S]*--no-install/);
    expect(readdirSync(cwd)).toEqual([]);
  });

  it("says so when there is no Python, and keeps a folder that was there before", async () => {
    const cwd = folderWith({ "a/.git/HEAD": "" });
    const { exitCode, stderr } = await openenv(["init", "a", "-t", "python"], { cwd, env: { PATH: folderWith() } });
    expect(exitCode).toBe(1);
    expect(stderr).toContain("Neither uv nor Python");
    expect(readdirSync(join(cwd, "a"))).toEqual([".git"]);
  });

  onPosix("leaves nothing after Ctrl-C in the install", async () => {
    const cwd = folderWith();
    const running = openenv(["init", "a"], { cwd, env: { PATH: pathWithNpm("mkdir node_modules; exec sleep 600") } });
    await vi.waitUntil(() => existsSync(join(cwd, "a/node_modules")), { timeout: 60_000 });
    running.kill("SIGINT");
    expect((await running).exitCode).toBe(130);
    expect(readdirSync(cwd)).toEqual([]);
  });
});

it("accepts every name that it suggests", () => {
  const empty = folderWith();
  const typed = fc.oneof(fc.string({ maxLength: 90, size: "max" }), fc.string({ unit: "grapheme" }));
  fc.assert(
    fc.property(typed, (name) => findDestination(suggestName(name), empty).name === suggestName(name)),
    { seed: 1, numRuns: 500 },
  );
});

describe("the runtime copy", () => {
  it("is current in a new scaffold, with either line ends, and stale once it differs", async () => {
    const { folder } = await scaffold({ name: "a", outputDir: folderWith(), install: false });
    const [[file, text]] = runtimeCopy();
    expect(readFileSync(join(folder, file), "utf8")).toBe(text);
    writeFiles(folder, { [file]: text.replaceAll("\n", "\r\n") });
    expect(runtimeCopyUpdates(folder).size).toBe(0);
    writeFiles(folder, { [file]: "// older" });
    expect([...runtimeCopyUpdates(folder)]).toEqual([[file, text]]);
  });

  it("is not forced on a package that has none", () => {
    expect(runtimeCopyUpdates(folderWith({ "vendor/openenv.js": "// a client of my own" })).size).toBe(0);
  });
});
