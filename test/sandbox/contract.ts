// What every provider must do. Each provider's test file runs it.
import { randomBytes, randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { connect } from "../../src/runtime/index.js";
import { waitUntilHealthy } from "../../src/sandbox/health.js";
import { ownershipOf } from "../../src/sandbox/ownership.js";
import { BuildFailed, StartFailed, UnsupportedSpec } from "../../src/support/faults.js";
import { servedPackage } from "../catalogue/served-package.js";
import { folderWith } from "../support/folders.js";

export const PATIENTLY = { timeout: 120_000, interval: 250 };
const AWKWARD = `it's "$HOME" $(GIVEN) $$ \\n \`id\` é✓\nsecond line`;

export const specFor = (image, changes = {}) => ({
  image,
  profile: "served",
  resources: { cpu: 1, memoryMb: 256, diskMb: 64 },
  network: { mode: "public" },
  ...changes,
});

export const buildOf = (files) => ({
  root: folderWith(files),
  dockerfile: "Dockerfile",
  context: ".",
  network: process.env.OPENENV_BUILD_NETWORK,
});

const node = (source, ...args) => ["node", "-e", source, ...args];

export function describeContract(open, { runsImages = true } = {}) {
  describe("the provider contract", () => {
    const run = randomUUID();
    let [provider, image, served] = [];
    const create = (changes, options) =>
      provider.create(specFor(image, { ...changes, labels: { run, ...changes?.labels } }), options);
    const listed = async () => (await provider.list()).filter(({ labels }) => labels.run === run);
    const others = async () => (await listed()).filter(({ id }) => id !== served.id);

    beforeAll(async () => {
      provider = await open();
      image = await provider.build(buildOf(servedPackage()));
      served = await create({
        port: 8000,
        env: { GIVEN: AWKWARD },
        files: [{ path: "/openenv/greet.sh", content: "#!/bin/sh\necho hello\n", mode: 0o755 }],
        labels: { note: "any text, at all/é" },
      });
      await waitUntilHealthy(served, { timeoutMs: PATIENTLY.timeout });
    });
    afterAll(async () => {
      await served?.stop();
      expect(await listed()).toEqual([]);
    });

    it("plays an episode over the sandbox's socket", async () => {
      await using client = await connect(served.url);
      const { observation } = await client.reset({ seed: 1 });
      const answer = observation.question.match(/\d+/g).reduce((sum, term) => sum + Number(term), 0);
      expect(await client.step({ answer: String(answer) })).toMatchObject({ reward: 1, done: true });
      expect(await served.exitStatus()).toBeUndefined();
    });

    it("lists the sandbox with its labels and its owner", async () => {
      const [record] = await listed();
      expect(record).toMatchObject({ id: served.id, labels: { note: "any text, at all/é" } });
      expect(ownershipOf(record)).toBe("owned");
    });

    it("passes arguments, variables and input on as they are", async () => {
      const source = `const { GIVEN, ADDED } = process.env;
        console.log(JSON.stringify([process.argv[1], GIVEN, ADDED, fs.readFileSync(0, "utf8")]));
        console.error("complaint");
        process.exitCode = 3;`;
      const result = await served.exec(node(source, AWKWARD), { env: { ADDED: AWKWARD }, input: AWKWARD });
      const stdout = `${JSON.stringify(Array(4).fill(AWKWARD))}\n`;
      expect(result).toEqual({ exitCode: 3, stdout, stderr: "complaint\n" });
    });

    it("has the spec's files in place, and tells a missing program", async () => {
      expect((await served.exec(["/openenv/greet.sh"])).stdout).toBe("hello\n");
      expect((await served.exec(["no-such-program"])).exitCode).toBe(127);
    });

    it("keeps the end of a long output, with its characters whole", async () => {
      const flood = node('process.stdout.write("✓".repeat(1e6) + "end")');
      const { stdout } = await served.exec(flood, { maxOutputBytes: 600_003 });
      expect([stdout.length, stdout.replaceAll("✓", "")]).toEqual([200_003, "end"]);
    });

    it("talks to a running command line by line", async () => {
      const { stdin, stdout, stderr, exited } = await served.spawn(node("process.stdin.pipe(process.stdout)"));
      const lines = createInterface(stdout)[Symbol.asyncIterator]();
      stderr.resume();
      for (const line of ["one", "two"]) {
        stdin.write(`${line}\n`);
        expect((await lines.next()).value).toBe(line);
      }
      stdin.end();
      expect(await exited).toBe(0);
    });

    it("ends a command that is cancelled or out of time, and nothing else", async () => {
      const record = 'fs.writeFileSync(os.tmpdir() + "/pid", String(process.pid)); setInterval(() => {}, 1000)';
      const probe = node('process.kill(Number(fs.readFileSync(os.tmpdir() + "/pid", "utf8") || NaN), 0)');
      const cancel = new AbortController();
      const running = served.exec(node(record), { signal: cancel.signal });
      await vi.waitFor(async () => expect((await served.exec(probe)).exitCode).toBe(0), PATIENTLY);
      cancel.abort(new Error("enough"));
      await expect(running).rejects.toThrow("enough");
      await vi.waitFor(async () => expect((await served.exec(probe)).stderr).toContain("ESRCH"), PATIENTLY);
      expect((await served.exec(node("setInterval(() => {}, 1000)"), { timeoutMs: 300 })).exitCode).toBeNull();
      expect(await served.exitStatus()).toBeUndefined();
    });

    it("reports a server that exits, with its log", async () => {
      const command = node("console.log(process.argv[1]); process.exit(7)", AWKWARD);
      await using sandbox = await create({ port: 8000, command, env: { GIVEN: "expanded" } });
      const failure = await waitUntilHealthy(sandbox, { timeoutMs: PATIENTLY.timeout }).catch((error) => error);
      expect(failure).toBeInstanceOf(StartFailed);
      expect(failure).toMatchObject({ message: expect.stringContaining("code 7"), log: AWKWARD });
    });

    it("refuses what it does not declare", async () => {
      const asks = {
        "no-network": { network: { mode: "no-network" } },
        allowlist: { network: { mode: "allowlist", allowedHosts: ["allowed.test"] } },
        gpu: { resources: { cpu: 1, memoryMb: 256, diskMb: 64, gpus: 1 } },
      };
      const lacking = Object.keys(asks).filter((feature) => !provider.features.has(feature));
      expect(lacking).not.toEqual([]);
      for (const feature of lacking) await expect(create(asks[feature])).rejects.toThrow(UnsupportedSpec);
    });

    it("leaves nothing of a create that is cancelled, early or late", async () => {
      await expect(create({}, { signal: AbortSignal.abort(new Error("early")) })).rejects.toThrow("early");
      for (const ms of [5, 150]) {
        const outcome = await create({ port: 8000 }, { signal: AbortSignal.timeout(ms) }).catch((error) => error);
        if (outcome instanceof Error) expect(outcome.name).toMatch(/TimeoutError|AbortError/);
        else await outcome.stop();
      }
      expect(await others()).toEqual([]);
    });

    it("removes a sandbox by its id, and takes a second removal calmly", async () => {
      const sandbox = await create({ idle: true });
      await (await open()).remove(sandbox.id);
      expect(await others()).toEqual([]);
      await provider.remove(sandbox.id);
      await sandbox.stop();
      await sandbox.stop();
      await expect(sandbox.exec(["true"])).rejects.toThrow(/has ended/);
    });

    it("ends a sandbox whose lifetime is over", async () => {
      // On a slow machine it may be over before the sandbox is ready.
      await using sandbox = await vi.waitFor(() => create({ lifetimeMs: 3000 }), PATIENTLY);
      await vi.waitFor(async () => expect(await sandbox.exitStatus()).toBeDefined(), PATIENTLY);
    });

    if (!runsImages) return;

    it("runs a server without privilege, in the image's folder", async () => {
      const { stdout } = await served.exec([
        "sh",
        "-c",
        "id -u; pwd; touch /tmp/a && echo tmp; touch /app/a || echo no",
      ]);
      expect(stdout).toBe("65532\n/app\ntmp\nno\n");
    });

    it("moves files in and out of a task, and runs as the user asked for", async () => {
      await using task = await create({ profile: "task", args: ["sleep", "infinity"] });
      const [path, content] = ["/new folder/it's é.bin", randomBytes(1_500_000)];
      await task.upload([
        { path, content, mode: 0o750 },
        { path: "/empty", content: "" },
      ]);
      expect((await task.download(path, content.length)).equals(content)).toBe(true);
      await expect(task.download(path, 100)).rejects.toThrow(/over the limit/);
      const odd = await Promise.all(["/empty", "/missing", "/etc"].map((other) => task.download(other, 100)));
      expect(odd).toEqual([Buffer.alloc(0), undefined, undefined]);
      const look = ["sh", "-c", 'echo $(id -u) $HOME $PWD $(stat -c %a "$0")', path];
      expect((await task.exec(look)).stdout).toBe("0 /root /app 750\n");
      expect((await task.exec(look, { user: "node", workdir: "/etc" })).stdout).toBe("1000 /home/node /etc 750\n");
    });

    it("blames the package for a build that fails, names the line, and hides a secret argument", async () => {
      const Dockerfile = "FROM node:22-slim\nARG MY_TOKEN\nRUN echo $MY_TOKEN out of $((6 * 7)) && false\n";
      const failure = await provider
        .build({ ...buildOf({ Dockerfile }), buildArgs: { MY_TOKEN: "hunter2hunter2" } })
        .catch((error) => error);
      expect(failure).toBeInstanceOf(BuildFailed);
      expect(failure).toMatchObject({ at: { line: 3 }, log: expect.stringContaining("[redacted] out of 42") });
    });
  });
}
