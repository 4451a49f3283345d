import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { commitFiles } from "../../src/hub/commit.js";
import { Hub } from "../../src/hub/hub.js";
import { textFile } from "../../src/hub/outgoing.js";
import { ensureRepo } from "../../src/hub/repo.js";
import { fork } from "../../src/publish/space/fork.js";
import { openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { TOKENS } from "../support/hub/index.js";
import { failureOf, PNG, packageWith, useHubs } from "../support/publishing.js";

const newHub = useHubs();
const writes = (hub) => hub.requests.filter((line) => !/^GET|validate-yaml/.test(line));

describe("openenv push", () => {
  it("creates a Space, shows its build, checks its server and says how to connect", async () => {
    const hub = await newHub();
    hub.deploy = ({ secrets }) => ({
      url: hub.serverUrl,
      buildLog: ["Step 1/2", `echo ${secrets.A} ${secrets.B} ${secrets.C}`],
    });
    const file = join(folderWith({ keys: "\uFEFFC=from a file\r\n" }), "keys");
    const flags = [
      "-r",
      "demo",
      "--private",
      "-H",
      "t4-small",
      "-e",
      "MODE=a=b",
      "--secret",
      "A=from-flag",
      "--secret",
      "B",
    ];
    const env = { ...hub.env, B: "from-environment" };
    const { exitCode, stdout, stderr } = await openenv(["push", packageWith(), ...flags, "--secrets-file", file], {
      env,
    });
    expect(exitCode, stderr).toBe(0);

    const space = hub.repo("author/demo");
    expect(space).toMatchObject({ private: true, hardware: "t4-small" });
    const secrets = { A: "from-flag", B: "from-environment", C: "from a file" };
    expect(space.runtime.builds).toEqual([{ sha: space.head.sha, variables: { MODE: "a=b" }, secrets }]);
    expect(stderr).toContain("| Step 1/2\n  | echo [redacted] [redacted] [redacted]");
    expect(stdout).toContain(`connect("${space.host}", { token: process.env.HF_TOKEN })`);
    expect(stdout + stderr).not.toMatch(/from.(flag|environment|a file)|hf_author/);
  });

  it("exits 1 with the cause when the build fails", async () => {
    const hub = await newHub({
      deploy: () => ({ buildError: "Job failed with exit code: 1", buildLog: ["npm error Missing: zod"] }),
    });
    const { exitCode, stdout, stderr } = await openenv(["push", packageWith(), "--json"], { env: hub.env });
    expect([exitCode, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(
      /Error: .* failed to build \(BUILD_ERROR\): Job failed with exit code: 1\n {2}\| npm error Missing: zod/,
    );
  });

  it("says how to get a token when there is none", async () => {
    const hub = await newHub();
    const { exitCode, stderr } = await openenv(["push", packageWith()], { env: { ...hub.env, HF_TOKEN: undefined } });
    expect([exitCode, hub.requests]).toEqual([1, []]);
    expect(stderr).toContain("Set HF_TOKEN");
  });

  it("stops waiting on Ctrl-C", async ({ skip }) => {
    skip(process.platform === "win32", "Windows has no signals to catch");
    const hub = await newHub();
    const run = openenv(["push", packageWith()], { env: hub.env });
    hub.intercept = (line) => line.includes("/logs/") && void run.kill("SIGINT");
    expect((await run).exitCode).toBe(130);
  });
});

describe("an existing Space", () => {
  it("gets only what changed, in one commit, and no commit when nothing did", async () => {
    const hub = await newHub({ pageSize: 3 });
    const folder = packageWith(
      { "logo.png": PNG, "a b/ü#?.txt": "1", empty: "" },
      { manifest: { variables: { DEBUG: true } } },
    );
    await hub.push(folder);
    const space = hub.repo("author/sums");
    expect(space.variables).toEqual({ DEBUG: "True" });
    hub.requests = [];
    expect((await hub.push(folder, { wait: true })).spaces).toMatchObject([
      { commit: null, uploaded: [], url: space.host },
    ]);
    expect(writes(hub)).toEqual([]);

    const otherPng = Buffer.concat([PNG.subarray(1), PNG.subarray(0, 1)]);
    const { spaces } = await hub.push(writeFiles(folder, { "a b/ü#?.txt": "2", "logo.png": otherPng }));
    expect(spaces).toMatchObject([{ created: false, commit: space.head.sha, uploaded: ["a b/ü#?.txt", "logo.png"] }]);
    expect(space.commits).toHaveLength(3);
    expect(space.files()["logo.png"]).toEqual(otherPng);
  });

  it("takes every setting, before the build of the new files", async () => {
    const hub = await newHub();
    const space = await hub.addRepo("lab/sums");
    const settings = { private: true, hardware: "t4-medium", variables: { A: "1" }, secrets: { B: "2" } };
    await hub.push(packageWith(), { repoId: "lab/sums", ...settings });
    expect(space).toMatchObject(settings);
    expect(writes(hub)[0]).toBe("PUT /api/spaces/lab/sums/settings");
    expect(space.runtime.builds).toEqual([{ sha: space.head.sha, variables: { A: "1" }, secrets: { B: "2" } }]);
  });

  it("keeps other files unless --delete matches them, and always its .gitattributes", async () => {
    const hub = await newHub();
    const space = await hub.addRepo("author/sums");
    space.write({ "old/a/b.py": "", "notes.txt": "" });
    const { spaces, warnings } = await hub.push(packageWith(), { delete: ["old/*", "server.cjs"] });
    expect(spaces[0].deleted).toEqual(["old/a/b.py"]);
    expect(warnings.join()).toContain("keeps 1 file that this push did not send (notes.txt)");
    await hub.push(packageWith(), { delete: ["*"] });
    expect(space.paths()).toEqual(expect.arrayContaining([".gitattributes", "server.cjs"]));
    expect(space.paths()).not.toContain("notes.txt");
  });

  it("lets a file become a folder, and a folder a file", async () => {
    const hub = await newHub();
    const folder = packageWith({ a: "file", "b/c": "in a folder" });
    await hub.push(folder);
    for (const name of ["a", "b"]) rmSync(join(folder, name), { recursive: true });
    const { spaces } = await hub.push(writeFiles(folder, { "a/c": "in a folder", b: "file" }));
    expect(spaces).toMatchObject([{ uploaded: ["a/c", "b"], deleted: ["a", "b/c"] }]);
  });

  it("takes one pull request from a stranger, however often it is asked for", async () => {
    const hub = await newHub();
    const space = await hub.addRepo("author/sums");
    const options = { token: TOKENS.other, repoId: "author/sums", createPr: true, wait: true };
    const propose = async (files) => (await hub.push(packageWith(files), options)).spaces[0].pull_request;
    const urls = [await propose({ "a.png": PNG }), await propose({ "a.png": PNG }), await propose({})];
    expect(urls).toEqual([1, 1, 2].map((number) => `${hub.url}/spaces/author/sums/discussions/${number}`));
    expect(space.commits).toHaveLength(1);
    expect(await failureOf(hub.push(packageWith(), { ...options, repoId: "author/absent" }))).toContain(
      "does not exist",
    );
  });
});

it("deploys --count Spaces", async () => {
  const hub = await newHub();
  const { spaces } = await hub.push(packageWith(), { count: 2, wait: true });
  expect(spaces.map(({ id, url }) => [id, url])).toEqual(
    ["author/sums-1", "author/sums-2"].map((id) => [id, hub.repo(id).host]),
  );
});

it("sends binary and large files through LFS, whole or in parts, and reports how far it is", async () => {
  const hub = await newHub({ partSize: 1024 * 1024 });
  const weights = Buffer.concat([PNG, randomBytes(2.5 * 1024 * 1024)]);
  const text = "é😀\n".repeat(200_000);
  const amounts = [];
  const onProgress = (event) => event.kind === "amount" && amounts.push(event.done);
  await hub.push(packageWith({ "logo.png": PNG, "same.png": PNG, "weights.pt": weights, "tasks.txt": text }), {
    onProgress,
  });
  const space = hub.repo("author/sums");
  expect(space.head.tree.get("logo.png").lfs).toBeDefined();
  expect(space.files()["weights.pt"].equals(weights)).toBe(true);
  expect(space.text("tasks.txt") === text).toBe(true);
  expect(amounts.length).toBeGreaterThan(10);
  expect(amounts.at(-1)).toBeGreaterThanOrEqual(weights.length);
});

it("refuses a file that changes after it was checked", async () => {
  const hub = await newHub();
  const folder = packageWith({ "a.txt": "safe" });
  hub.intercept = (line) => line.includes("/tree/") && void writeFiles(folder, { "a.txt": "leak" });
  expect(await failureOf(hub.push(folder))).toContain("a.txt changed while it was being read");
  expect(hub.repo("author/sums").commits).toHaveLength(1);
});

it("commits to a dataset in the same way", async () => {
  const standIn = await newHub();
  const hub = new Hub(standIn.access);
  const repo = { type: "dataset", name: await hub.withOwner("episodes") };
  const { sha } = await ensureRepo(hub, repo, { private: true });
  await commitFiles(hub, { repo, parent: sha, files: [textFile("results.jsonl", "{}\n")], title: "Add episodes" });
  expect(standIn.repo("author/episodes", "dataset").text("results.jsonl")).toBe("{}\n");
});

it("refuses a pull request of more small text than one commit holds, before sending any", async () => {
  const standIn = await newHub();
  const { head } = await standIn.addRepo("author/sums");
  const part = textFile("", "a".repeat(8 * 1024 * 1024));
  const files = Array.from({ length: 26 }, (_, index) => ({ ...part, path: `${index}.txt` }));
  const request = {
    repo: { type: "space", name: "author/sums" },
    parent: head.sha,
    files,
    title: "Add",
    pullRequest: true,
  };
  expect(await failureOf(commitFiles(new Hub(standIn.access), request))).toContain("holds 200 MiB");
  expect(writes(standIn)).toEqual([]);
});

describe("waiting", () => {
  const wait = { wait: true };

  it("is not fooled by the deployment before, whether that ran or failed", async () => {
    const hub = await newHub({ logsStayOpen: false });
    const sound = hub.deploy;
    await hub.push(packageWith({ v: "1" }), wait);
    hub.deploy = () => ({ runError: "Exit code: 1", runLog: ["EACCES: /app/data"] });
    expect(await failureOf(hub.push(packageWith({ v: "2" }), wait))).toMatch(
      /did not start.*Exit code: 1.*EACCES.*uid 1000/s,
    );
    hub.deploy = sound;
    expect((await hub.push(packageWith({ v: "3" }), wait)).spaces[0].url).toBe(hub.repo("author/sums").host);
  });

  it("fails when the Space runs but holds no environment", async () => {
    const hub = await newHub();
    hub.deploy = () => ({ url: hub.storageUrl });
    expect(await failureOf(hub.push(packageWith(), wait))).toContain("does not work as an environment");
  });

  it("wakes a sleeping Space, and leaves a paused one paused", async () => {
    const hub = await newHub();
    await hub.push(packageWith(), wait);
    const { runtime } = hub.repo("author/sums");
    runtime.state.stage = "SLEEPING";
    await hub.push(packageWith(), wait);
    expect(runtime.state.stage).toBe("RUNNING");
    runtime.state.stage = "PAUSED";
    expect(await failureOf(hub.push(packageWith(), wait))).toContain("is paused");
  });

  it("notices another's push that overtakes it", async () => {
    const hub = await newHub();
    hub.intercept = (line) => {
      if (!line.includes("/logs/")) return;
      hub.intercept = () => {};
      hub.repo("author/sums").write({ theirs: "" });
      hub.repo("author/sums").runtime.redeploy();
    };
    expect(await failureOf(hub.push(packageWith(), wait))).toContain("Someone else pushed");
  });

  it("warns when the Space's page opens a path that is not served", async () => {
    const hub = await newHub();
    const { warnings } = await hub.push(packageWith({ "README.md": "---\nbase_path: /ui\n---\n" }), wait);
    expect(warnings.join()).toContain("opens /ui, which its server does not serve");
  });
});

describe("openenv fork", () => {
  it("copies a Space with its own settings, and waits for it", async () => {
    const hub = await newHub();
    await hub.push(packageWith(), { token: TOKENS.other, secrets: { THEIRS: "1" } });
    const flags = ["--private", "-H", "t4-small", "-e", "A=1", "-s", "B=hunter2", "--secret", "C=3", "--json"];
    const { stdout, stderr } = await openenv(["fork", "other/sums", ...flags], { env: hub.env });
    const copy = hub.repo("author/sums");
    expect(JSON.parse(stdout)).toMatchObject({ source: "other/sums", id: "author/sums", url: copy.host });
    expect([copy.private, copy.hardware, copy.variables, copy.secrets]).toEqual([
      true,
      "t4-small",
      { A: "1" },
      { B: "hunter2", C: "3" },
    ]);
    expect(stdout + stderr).not.toContain("hunter2");
  });

  it("keeps a private Space private, survives a lost answer, and overwrites nothing", async () => {
    const hub = await newHub();
    await hub.push(packageWith(), { private: true });
    hub.intercept = (line) => line.endsWith("/duplicate") && !hub.repo("lab/copy") && { drop: true, carryOut: true };
    const options = { ...hub.access, repoId: "lab/copy", wait: false };
    expect(await fork(`${hub.url}/spaces/author/sums`, options)).toMatchObject({ private: true, url: null });
    expect(await failureOf(fork("author/sums", options))).toContain("exists already");
    expect(await failureOf(fork("author/absent", options))).toContain("does not exist");
  });
});
