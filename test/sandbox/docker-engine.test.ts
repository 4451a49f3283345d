import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { findEndpoint } from "../../src/sandbox/docker/endpoint.js";
import { openEngine } from "../../src/sandbox/docker/engine.js";
import { encodeFrame, readFrames } from "../../src/sandbox/docker/frames.js";
import { openDockerProvider } from "../../src/sandbox/docker/index.js";
import { launchSettings } from "../../src/sandbox/docker/launch-settings.js";
import { usageFromStats } from "../../src/sandbox/docker/usage.js";
import { waitUntilHealthy } from "../../src/sandbox/health.js";
import { Tail } from "../../src/sandbox/output.js";
import { ProviderUnavailable } from "../../src/support/faults.js";
import { engineProxy } from "../support/engine-proxy.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";
import { SMALL } from "../support/sandboxes.js";

const SPEC = { image: "node:22-slim", profile: "served", resources: SMALL, network: { mode: "public" } };

afterEach(() => vi.unstubAllEnvs());

describe("finding the engine", () => {
  it("says where it looked when nothing answers", async () => {
    const host = `unix://${join(folderWith(), "none.sock")}`;
    vi.stubEnv("DOCKER_HOST", host);
    await expect(openEngine()).rejects.toMatchObject({
      name: "ProviderUnavailable",
      message: `No Docker engine answers at ${host}.`,
    });
  });
});

describeWith([engine], "reaching the engine", () => {
  it("follows the selected context, for the command and the API alike", async () => {
    using proxy = await engineProxy();
    vi.stubEnv("DOCKER_CONFIG", folderWith());
    vi.stubEnv("DOCKER_HOST", undefined);
    await execa("docker", ["context", "create", "other", "--docker", `host=${proxy.host}`]);
    await execa("docker", ["context", "use", "other"]);
    const opened = await openEngine();
    await opened.docker(["version"]);
    expect(proxy.requests.join("\n")).toMatch(/GET \/info[\s\S]*\/version/);
    vi.stubEnv("DOCKER_CONTEXT", "missing");
    await expect(openEngine()).rejects.toThrow('The Docker context "missing" cannot be used');
  });

  it("puts no variable in a URL, and says so when the engine stops", async () => {
    using proxy = await engineProxy();
    const direct = await openDockerProvider();
    vi.stubEnv("DOCKER_HOST", proxy.host);
    const provider = await openDockerProvider();
    const sandbox = await provider.create({ ...SPEC, idle: true, env: { TOKEN: "s3cret" } });
    try {
      expect((await sandbox.exec(["printenv", "TOKEN", "OTHER"], { env: { OTHER: "s3cret" } })).exitCode).toBe(0);
      expect(proxy.requests.join("\n")).toContain("POST /containers/create");
      expect(proxy.requests.join("\n")).not.toContain("s3cret");
      proxy.close();
      for (const call of [() => sandbox.exitStatus(), () => sandbox.stop(), () => provider.create(SPEC)]) {
        await expect(call()).rejects.toBeInstanceOf(ProviderUnavailable);
      }
    } finally {
      await direct.remove(sandbox.id);
    }
  });

  it("reaches a remote engine through the docker command, and its servers through a relay", async () => {
    // An `ssh` that runs the command here: the docker command takes the same route as to another machine.
    const real = (await findEndpoint()).host;
    const bin = folderWith({ ssh: `#!/bin/sh\nexec docker --host '${real}' system dial-stdio\n` });
    vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
    vi.stubEnv("DOCKER_HOST", "ssh://builder.test");
    const provider = await openDockerProvider();
    const command = ["node", "-e", "http.createServer((_, reply) => reply.end('far')).listen(8000)"];
    await using sandbox = await provider.create({ ...SPEC, command, port: 8000 });
    await waitUntilHealthy(sandbox, { timeoutMs: 120_000 });
    expect((await sandbox.container.inspect()).HostConfig.PortBindings).toBeFalsy();
    expect(await sandbox.exec(["cat"], { input: "there" })).toMatchObject({ exitCode: 0, stdout: "there" });
  });
});

describe("engines that differ from the test engine", () => {
  const hostConfig = (info) =>
    launchSettings(
      { ...SPEC, resources: { ...SMALL, cpu: 64 } },
      { labels: {}, network: "bridge", engine: { cpus: 4, unenforced: [], ...info } },
    ).HostConfig;

  it("get the settings that they need", () => {
    const desktop = { cgroupVersion: 2, seccomp: "off" };
    expect(hostConfig(desktop)).toMatchObject({
      NanoCpus: 4e9,
      CgroupnsMode: "private",
      SecurityOpt: ["no-new-privileges", "seccomp=builtin"],
    });
    expect(hostConfig({ cgroupVersion: 1, limitsSwap: false })).toMatchObject({ MemorySwappiness: 0 });
  });

  it("are asked for no limit that they lack", () => {
    const config = hostConfig({ unenforced: ["memory", "processes"] });
    expect(["Memory", "MemorySwap", "PidsLimit", "NanoCpus"].filter((name) => name in config)).toEqual(["NanoCpus"]);
  });

  it("report usage under cgroup v2's names", () => {
    const stats = {
      cpu_stats: { cpu_usage: { total_usage: 2e9 } },
      memory_stats: { stats: { anon: 5, file: 90, shmem: 7 } },
    };
    expect(usageFromStats(stats)).toEqual({ cpuSeconds: 2, memoryBytes: 5, diskBytes: 7 });
  });
});

describe("streams", () => {
  const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));

  it("give back the same frames however they are cut", async () => {
    const frames = fc.array(fc.record({ tag: fc.nat(), payload: bytes }));
    const survive = async (sent, size) => {
      const whole = Buffer.concat(sent.map(encodeFrame));
      const cuts = Array.from({ length: Math.ceil(whole.length / size) }, (_, at) =>
        whole.subarray(at * size, (at + 1) * size),
      );
      const read = [];
      for await (const frame of readFrames(cuts)) read.push(frame);
      expect(read).toEqual(sent);
    };
    await fc.assert(fc.asyncProperty(frames, fc.integer({ min: 1, max: 50 }), survive), { seed: 1 });
  });

  it("keep exactly their end", () => {
    const keepsEnd = (parts, limit) => {
      const tail = new Tail(limit);
      for (const part of parts) tail.add(Buffer.from(part));
      expect(String(tail)).toBe(parts.join("").slice(-limit));
    };
    fc.assert(fc.property(fc.array(fc.string()), fc.integer({ min: 1, max: 20 }), keepsEnd), { seed: 1 });
  });
});
