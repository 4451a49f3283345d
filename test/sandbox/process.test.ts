import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { readPackage } from "../../src/package/read.js";
import { waitUntilHealthy } from "../../src/sandbox/health.js";
import { ProcessProvider } from "../../src/sandbox/process/index.js";
import { localCommand } from "../../src/sandbox/process/local-command.js";
import { withInterpreter } from "../../src/sandbox/process/shebang.js";
import { isRunning } from "../../src/sandbox/process-table.js";
import { UnsupportedSpec } from "../../src/support/faults.js";
import { folderWith } from "../support/folders.js";
import { PATIENTLY, SMALL } from "../support/sandboxes.js";

const MANIFEST = { "openenv.yaml": "name: demo\n" };
const withStart = (start, rest = {}) => ({ "package.json": JSON.stringify({ scripts: { start }, ...rest }) });
const provider = new ProcessProvider();

afterEach(() => vi.unstubAllEnvs());

async function create(server, changes = {}) {
  const image = await provider.build({
    root: folderWith({ ...MANIFEST, ...withStart("node s.cjs"), "s.cjs": server }),
  });
  return provider.create({
    image,
    profile: "served",
    resources: SMALL,
    network: { mode: "public" },
    port: 8000,
    ...changes,
  });
}

const answering = (value) =>
  `require("http").createServer((_, reply) => reply.end(JSON.stringify(${value}))).listen(process.env.PORT, process.env.HOST)`;

async function answerOf(sandbox) {
  await waitUntilHealthy(sandbox, { timeoutMs: 120_000 });
  return (await fetch(sandbox.url)).json();
}

describe("the process provider", () => {
  it("passes on the spec's variables and none of the user's tokens", async () => {
    for (const name of ["HF_TOKEN", "AWS_SECRET_ACCESS_KEY", "ANYTHING"]) vi.stubEnv(name, "s3cret");
    await using sandbox = await create(answering("process.env"), { env: { GIVEN: "yes" } });
    const env = await answerOf(sandbox);
    expect(env).toMatchObject({ GIVEN: "yes", HOST: "127.0.0.1" });
    expect(JSON.stringify(env)).not.toContain("s3cret");
    await sandbox.stop();
    expect(existsSync(env.TMPDIR)).toBe(false);
  });

  const spawning = (detached) =>
    `require("child_process").spawn(process.execPath, ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1e3)"], { detached: ${detached}, stdio: "ignore" }).pid`;

  it("kills the whole tree, a child in a session of its own included", async () => {
    await using sandbox = await create(
      `const pids = [process.pid, ${spawning(false)}, ${spawning(true)}]; ${answering("pids")}`,
    );
    const pids = await answerOf(sandbox);
    expect(pids.map((pid) => isRunning(pid))).toEqual([true, true, true]);
    await sandbox.stop();
    expect(pids.map((pid) => isRunning(pid))).toEqual([false, false, false]);
  });

  it.skipIf(process.platform === "win32")("ends what a server leaves behind when it exits", async () => {
    await using sandbox = await create(`console.log(${spawning(false)}); process.exit(3)`);
    const error = await waitUntilHealthy(sandbox).catch((thrown) => thrown);
    expect(error.message).toContain("exited with code 3");
    expect(isRunning(Number(error.log))).toBe(false);
  });

  it("ends a sandbox when its lifetime is over", async () => {
    await using sandbox = await create("setInterval(() => {}, 1e3)", { lifetimeMs: 1000 });
    await expect.poll(() => sandbox.exitStatus(), PATIENTLY).toBeDefined();
  });

  it.each(["#!/usr/bin/env node\n", "#!/only/in/the/image/node\r\n", "#!/usr/bin/env -S node --no-warnings\n"])(
    "runs a script that starts %j",
    async (line) => {
      const files = [{ path: "/openenv/oracle.cjs", content: `${line}process.stdin.pipe(process.stdout)` }];
      await using sandbox = await create("", { idle: true, files });
      expect(await sandbox.exec(["/openenv/oracle.cjs"], { input: "hi" })).toEqual({
        exitCode: 0,
        stdout: "hi",
        stderr: "",
      });
    },
  );

  it.each([{ network: { mode: "no-network" } }, { profile: "task" }, { image: "node:22-slim" }])(
    "refuses %j rather than run it weaker",
    (changes) => expect(create("", changes)).rejects.toBeInstanceOf(UnsupportedSpec),
  );

  it("does not blame the package for dependencies that are not installed", async () => {
    const root = folderWith({ ...MANIFEST, ...withStart("tsx s.ts", { dependencies: { "not-here": "1" } }) });
    const error = await provider.build({ root }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UnsupportedSpec);
    expect(error).toMatchObject({
      message: expect.stringContaining("not-here"),
      fix: expect.stringContaining("npm install"),
    });
  });
});

describe.skipIf(process.platform === "win32")("the local command", () => {
  const PROGRAM = "#!/bin/sh\n";
  const VENV = { ".venv/bin/python": PROGRAM, ".venv/bin/uvicorn": PROGRAM };
  const dockerfile = (lines) => ({ Dockerfile: `FROM base\n${lines}\n` });

  async function lineFor(files) {
    const root = folderWith({ ...MANIFEST, ...files });
    const { file, args, cwd } = localCommand(await readPackage(root), { port: 4321 });
    return `${cwd}$ ${[file, ...args].join(" ")}`.replaceAll(root, ".").replace(/\S*\/node /, "node ");
  }

  it.each([
    [withStart("node --import tsx src/server.ts"), ".$ node --import tsx src/server.ts"],
    [{ "package.json": '\uFEFF{"scripts":\r\n{"prestart": "tsc", "start": "node a"}}' }, ".$ tsc && node a"],
    [
      { ...VENV, "openenv.yaml": "name: demo\napp: server.app:app\n" },
      ".$ ./.venv/bin/python -m uvicorn server.app:app --host 127.0.0.1 --port 4321",
    ],
    [
      {
        ...VENV,
        ...dockerfile('COPY . /app/env\nCMD ["sh", "-c", "cd /app/env && uvicorn a:b --host 0.0.0.0 --port=7860"]'),
      },
      ".$ ./.venv/bin/python -m uvicorn a:b --host 127.0.0.1 --port=4321",
    ],
    [
      {
        ...VENV,
        "src/main.py": "",
        ...dockerfile("WORKDIR /app\nCOPY src .\nENV PORT=80\nCMD python3 main.py ${PORT:-80}"),
      },
      "./src$ ./.venv/bin/python ./src/main.py 4321",
    ],
    [
      { "lib/s.js": "", ...dockerfile('COPY lib/s.js /srv/main.js\nENTRYPOINT ["node"]\nCMD ["/srv/main.js"]') },
      ".$ node ./lib/s.js",
    ],
    [
      { "s.js": "", ...dockerfile('WORKDIR /app\nCOPY s.js .\nENTRYPOINT node s.js\nCMD ["unused"]') },
      ".$ node ./s.js",
    ],
  ])("of %j", async (files, line) => expect(await lineFor(files)).toBe(line));

  it.each([
    [withStart(" "), "does not say how to start"],
    [withStart("node a\0"), "There is a NUL character in the start script"],
    [{}, "does not say how to start"],
    [dockerfile("CMD migrate && serve"), "does not say how to start"],
    [
      dockerfile('CMD ["no-such-program"]'),
      "no-such-program, which the start command (Dockerfile:2) runs, is not installed",
    ],
    [{ "package.json": "{" }, "package.json is not valid JSON"],
    [{ "openenv.yaml": "name: demo\napp: a:b\n" }, "uvicorn is not in .venv or on the PATH"],
  ])("is refused for %j", async (files, message) => {
    vi.stubEnv("PATH", join(folderWith(), "empty"));
    await expect(lineFor(files)).rejects.toThrow(message);
  });
});

it.skipIf(process.platform === "win32")(
  "keeps a script's interpreter if it exists, and looks for its namesake if not",
  () => {
    const [own, onPath] = [0, 1].map(() => folderWith({ python3: "#!/bin/sh\n" }));
    const interpreterOf = (line) => withInterpreter([join(folderWith({ script: `#!${line}\n` }), "script")], onPath)[0];
    expect(interpreterOf(join(own, "python3"))).toBe(join(own, "python3"));
    expect(interpreterOf(join(own, "absent", "python3"))).toBe(join(onPath, "python3"));
  },
);
