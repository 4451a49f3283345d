import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connect } from "../../src/runtime/index.js";
import { isRunning } from "../../src/sandbox/process-table.js";
import { scaffold } from "../../src/scaffold/scaffold.js";
import { watchSources } from "../../src/serve/watch.js";
import { openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { follow, PATIENCE, serving, textAt } from "./serving.js";

const server = (reply) => `
  const server = require("node:http").createServer((_, response) => response.end(${reply}));
  server.listen(process.env.PORT, process.env.HOST);`;

const plainPackage = (files = {}) =>
  folderWith({
    "openenv.yaml": "name: plain\n",
    "package.json": '{ "scripts": { "start": "node src/server.js" } }',
    "src/server.js": server("server.address().address"),
    ...files,
  });

async function listener() {
  const socket = createServer().listen(0, "127.0.0.1");
  await once(socket, "listening");
  onTestFinished(() => void socket.close());
  return socket;
}

describe("openenv serve", () => {
  it("listens on loopback, whatever HOST says, and on the package's own port", async () => {
    const spare = await listener();
    const { port } = spare.address();
    await once(spare.close(), "close");
    const cwd = plainPackage({ "openenv.yaml": `name: plain\nport: ${port}\n` });
    const { url, seen } = await follow(openenv(["serve"], { cwd, env: { HOST: "0.0.0.0" } }));
    expect(seen.stdout).toContain(`Serving plain at http://127.0.0.1:${port}`);
    expect(await textAt(url)).toBe("127.0.0.1");
  });

  it.skipIf(process.platform === "win32")("lets the server clean up on Ctrl-C, and ends what it started", async () => {
    const folder = plainPackage({
      "src/server.js": `
        const stubborn = require("node:child_process").spawn("sh", ["-c", "trap '' TERM; exec sleep 600"]);
        process.on("SIGTERM", () => { require("node:fs").writeFileSync("goodbye", "bye"); process.exit(); });
        ${server("String(stubborn.pid)")}`,
    });
    const { running, url } = await serving([folder]);
    const grandchild = Number(await textAt(url));
    expect(isRunning(grandchild)).toBe(true);
    running.kill("SIGINT");
    expect(await running).toMatchObject({ exitCode: 0, stderr: "" });
    expect(readFileSync(join(folder, "goodbye"), "utf8")).toBe("bye");
    expect(isRunning(grandchild)).toBe(false);
  });

  it.skipIf(process.platform === "win32")("leaves no server behind when it is killed outright", async () => {
    const { running, url } = await serving([plainPackage({ "src/server.js": server("String(process.pid)") })]);
    const pid = Number(await textAt(url));
    running.kill("SIGKILL");
    await vi.waitUntil(() => !isRunning(pid), PATIENCE);
    await expect(fetch(url)).rejects.toThrow();
  });

  it("says where the server is, once", async () => {
    const { running, url } = await serving(["echo"], { cwd: folderWith() });
    await textAt(`${url}/health`);
    running.kill("SIGINT");
    expect(await running).toMatchObject({ stdout: `Serving echo at ${url} (Ctrl-C stops it)`, stderr: "" });
  });

  it("passes on --max-sessions", async () => {
    const { url } = await serving(["wordle", "--max-sessions", "1"], { cwd: folderWith() });
    await using first = await connect(url);
    await first.reset();
    await expect(connect(url).then((second) => second.reset())).rejects.toThrow(/capacity/i);
  });

  it("passes on --mode", async () => {
    const { url } = await serving(["echo", "--mode", "production"], { cwd: folderWith() });
    await using client = await connect(url);
    expect(await client.callTool("echo_message", { message: "hi" })).toBe("hi");
    await expect(client.reset()).rejects.toThrow(/production/i);
  });

  it("prefers a folder to the ready-made environment of its name", async () => {
    const cwd = folderWith({ "wordle/openenv.yaml": "name: mine\n" });
    expect((await openenv(["serve", "wordle", "-p", "0"], { cwd })).stderr).toContain("does not say how to start");
  });

  it("with --reload restarts on a change, and outlives a crash and a broken manifest", async () => {
    const folder = plainPackage();
    const { url, seen } = await serving([folder, "--reload"]);
    const serves = (text) => vi.waitFor(async () => expect(await textAt(url)).toBe(text), PATIENCE);
    const warns = (text) => vi.waitFor(() => expect(seen.stderr).toMatch(text), PATIENCE);

    writeFiles(folder, { "src/server.js": server('"second"') });
    await serves("second");
    writeFiles(folder, { "src/server.js": "this is not code" });
    await warns("exited with code 1. Waiting for a change.");
    writeFiles(folder, { "openenv.yaml": "name: [" });
    await warns(/openenv\.yaml:1.*Waiting for a change/);
    writeFiles(folder, { "openenv.yaml": "name: plain\n", "src/server.js": server('"third"') });
    await serves("third");
  });

  it.each([
    ["a port that is no number", { "openenv.yaml": "name: a\nport: auto\n" }, [], 1, 'openenv.yaml:2: port is "auto"'],
    ["a manifest that does not parse", { "openenv.yaml": "name: [" }, [], 1, "openenv.yaml:1"],
    ["a server that crashes", { "src/server.js": "throw Error('boom')" }, ["-p", "0"], 1, /boom[\s\S]*with code 1/],
    ["a folder that is no package", { "openenv.yaml": undefined }, [], 2, "unrecognized package"],
    ["a port out of range", {}, ["-p", "70000"], 2, "from 0 to 65535"],
    ["an empty host", {}, ["--host", ""], 2, "Give an address"],
  ])("explains %s", async (_, files, args, exitCode, message) => {
    const result = await openenv(["serve", plainPackage(files), ...args]);
    expect(result.stderr).toMatch(message);
    expect(result).toMatchObject({ exitCode, stdout: "" });
  });

  it("does not take another server on the port for its own", async () => {
    const { port } = (await listener()).address();
    const { exitCode, stdout, stderr } = await openenv(["serve", plainPackage(), "-p", `${port}`]);
    expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: "" });
    expect(stderr).toContain(`Port ${port} is in use`);
  });

  it("names the install that a scaffold lacks, even with --reload", async () => {
    const { folder } = await scaffold({ name: "a", outputDir: folderWith(), install: false });
    const result = await openenv(["serve", folder, "--reload", "-p", "0"]);
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("npm install") });
  });
});

it("watches code, in new folders too, and neither data nor dependencies", async () => {
  const folder = folderWith({ "node_modules/a/index.js": "", "env/pyvenv.cfg": "", "env/site.py": "" });
  const changes = [];
  await using _watch = await watchSources(folder, (file) => changes.push(file), expect.unreachable);
  writeFiles(folder, { "new/deep/task.py": "1" });
  await vi.waitUntil(() => changes.length > 0, PATIENCE);
  // A burst is reported by its last file, so any of the later ones would show.
  writeFiles(folder, { "new/deep/other.py": "", "node_modules/a/index.js": "1", "env/site.py": "1", "log.json": "1" });
  await vi.waitUntil(() => changes.at(-1) !== "new/deep/task.py", PATIENCE);
  expect(new Set(changes)).toEqual(new Set(["new/deep/task.py", "new/deep/other.py"]));
});
