// Machines that cannot run here, each as the real engine behind something that behaves as its source says.

import { randomUUID } from "node:crypto";
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { openDockerProvider } from "../../src/sandbox/docker/index.js";
import { kernelMemory } from "../../src/sandbox/docker/usage.js";
import { waitUntilHealthy } from "../../src/sandbox/health.js";
import { findProgram } from "../../src/sandbox/process/local-programs.js";
import { validateFiles } from "../catalogue/run.js";
import { dockerfile, servedPackage } from "../catalogue/served-package.js";
import { taskPackage } from "../catalogue/task-package.js";
import { openenv } from "../support/cli.js";
import { engineProxy } from "../support/engine-proxy.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine, REGISTRY, registry } from "../support/peers.js";
import { SMALL } from "../support/sandboxes.js";

const SPEC = { image: "node:22-slim", profile: "served", resources: SMALL, network: { mode: "public" } };
const DOCKER = findProgram("docker", process.env.PATH);

afterEach(() => vi.unstubAllEnvs());

const statusesOf = ({ results }) => Object.fromEntries(results.map(({ check_id, status }) => [check_id, status]));

it("reads the memory that Podman leaves out from the kernel, but not that of a stranger's process", async () => {
  const root = folderWith({
    "proc/7/cgroup": "0::/user.slice/libpod-abc.scope/container\n",
    "sys/fs/cgroup/user.slice/libpod-abc.scope/container/memory.stat": "anon 4096\nfile 9000\nshmem 8192\n",
  });
  const memoryOf = (id, Pid) => kernelMemory({ id, inspect: async () => ({ State: { Pid } }) }, root);
  expect(await memoryOf("abc", 7)).toMatchObject({ anon: 4096, shmem: 8192 });
  expect([await memoryOf("def", 7), await memoryOf("abc", 8)]).toEqual([{}, {}]);
});

describeWith([engine], "on another machine", () => {
  it("waits for a port that Docker Desktop publishes late", async () => {
    let looks = 0;
    const withhold = (container) => looks++ < 3 && Object.assign(container.NetworkSettings, { Ports: {} });
    using proxy = await engineProxy({ edits: [[/^GET \/containers\/\w+\/json/, withhold]] });
    vi.stubEnv("DOCKER_HOST", proxy.host);
    const command = ["node", "-e", "http.createServer((_, reply) => reply.end()).listen(8000)"];
    await using sandbox = await (await openDockerProvider()).create({ ...SPEC, command, port: 8000 });
    expect(sandbox.url).not.toMatch(/:0$/);
    await waitUntilHealthy(sandbox, { timeoutMs: 120_000 });
  });

  it("keeps a command's output on a Windows named pipe, which closes whole when its input ends", async () => {
    const real = (await openDockerProvider()).engine.host;
    const carry = (client, upstream) => client.on("end", () => client.destroy()).pipe(upstream);
    using pipe = await engineProxy({ carry });
    const bin = folderWith({ docker: `#!/bin/sh\nDOCKER_HOST='${real}' exec '${DOCKER}' "$@"\n` });
    vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
    const outputThrough = async (host) => {
      vi.stubEnv("DOCKER_HOST", host);
      await using sandbox = await (await openDockerProvider()).create({ ...SPEC, idle: true });
      return (await sandbox.exec(["sh", "-c", "text=$(cat); echo $text"], { input: "all of it" })).stdout;
    };
    expect(await outputThrough(pipe.host)).toBe("");
    expect(await outputThrough(`npipe://${pipe.path}`)).toBe("all of it\n");
  });

  it("builds with a snap, which sees no /tmp of ours and no hidden folder of the home", async () => {
    const home = folderWith();
    const refuse = `for word; do case \${word#--file=} in "$HOME"/[!.]*) ;; /*) echo "ERROR: $word not found"; exit 1;; esac; done`;
    const bin = folderWith({ snap: `#!/bin/sh\n${refuse}\nexec '${DOCKER}' "$@"\n` });
    symlinkSync(join(bin, "snap"), join(bin, "docker"));
    const provider = await openDockerProvider();
    vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
    vi.stubEnv("HOME", home);
    const root = folderWith({ Dockerfile: "FROM scratch\nCOPY file /\n", file: randomUUID() });
    const image = await provider.build({ root, dockerfile: "Dockerfile", context: "." });
    await provider.removeImage(image);
    expect(image).toMatch(/^sha256:/);
    expect(readdirSync(join(home, "snap", "docker", "common"))).toEqual([]);
  });

  it("skips only the check of limits where the CPU controller is not delegated, and warns once", async () => {
    using proxy = await engineProxy({
      edits: [[/^GET \/info/, (info) => Object.assign(info, { CpuCfsQuota: false })]],
    });
    vi.stubEnv("DOCKER_HOST", proxy.host);
    const warnings = [];
    const onProgress = ({ kind, text }) => kind === "warning" && warnings.push(text);
    const only = ["runtime.startup", "runtime.host_containment", "runtime.resource_bounds"];
    const { report } = await validateFiles(servedPackage(), { provider: "docker", only, onProgress });
    expect(statusesOf(report)).toMatchObject({ [only[0]]: "pass", [only[1]]: "pass", [only[2]]: "skip" });
    expect(report.results.at(-1).evidence).toEqual(["This engine cannot limit CPUs."]);
    expect(warnings).toEqual([expect.stringContaining("cannot limit CPUs")]);
  });

  it("errs, and exits 1, when an engine answers and then cannot be used", async () => {
    using proxy = await engineProxy({ refuses: /^POST \/containers\/create/ });
    const args = ["validate", folderWith(servedPackage()), "--only", "runtime.startup", "--json"];
    const [broken, absent] = await Promise.all(
      [proxy.host, `${proxy.host}.none`].map((DOCKER_HOST) => openenv(args, { env: { DOCKER_HOST } })),
    );
    const outcome = ({ exitCode, stdout }) => [exitCode, statusesOf(JSON.parse(stdout))["runtime.startup"]];
    expect([outcome(broken), outcome(absent)]).toEqual([
      [1, "error"],
      [0, "skip"],
    ]);
  });

  it("passes nothing when what commands print is lost", async () => {
    const provider = await openDockerProvider();
    const create = provider.create.bind(provider);
    const silent = async () => ({ exitCode: 0, stdout: "", stderr: "" });
    provider.create = async (...args) => Object.assign(await create(...args), { exec: silent, runBeside: silent });
    const only = ["runtime.host_containment", "runtime.oracle_containment"];
    const { report } = await validateFiles(taskPackage(), { provider, only });
    const rows = report.results.filter(({ check_id }) => only.includes(check_id));
    expect(rows).toMatchObject(only.map(() => ({ status: "skip", evidence: [expect.stringContaining("no answer")] })));
  });
});

describeWith([engine, registry], "for another processor", () => {
  const platform = "linux/s390x";

  async function startupOf(Dockerfile) {
    const folder = folderWith(servedPackage({ files: { Dockerfile } }));
    const flags = ["--only", "runtime.startup", "--platform", platform, "--cleanup-images", "--json"];
    return JSON.parse((await openenv(["validate", folder, ...flags])).stdout).results.at(-1);
  }

  it("does not blame a package whose base image is not published for it", async () => {
    const repository = `http://${REGISTRY}/v2/library/node/manifests`;
    const mediaType = "application/vnd.docker.distribution.manifest.v2+json";
    const reply = await fetch(`${repository}/22-slim`, { headers: { accept: mediaType } });
    const [digest, size] = [reply.headers.get("docker-content-digest"), (await reply.arrayBuffer()).byteLength];
    const index = {
      schemaVersion: 2,
      mediaType: "application/vnd.docker.distribution.manifest.list.v2+json",
      manifests: [{ mediaType, digest, size, platform: { os: "linux", architecture: "amd64" } }],
    };
    const headers = { "content-type": index.mediaType };
    await fetch(`${repository}/amd64-only`, { method: "PUT", headers, body: JSON.stringify(index) });
    expect(await startupOf(`FROM ${REGISTRY}/library/node:amd64-only\n`)).toMatchObject({
      status: "error",
      evidence: [expect.stringContaining(`is not published for ${platform}`)],
      remediation: expect.stringContaining("--platform linux/amd64"),
    });
  });

  it("does not blame a package when the engine has no emulator", async () => {
    // The shell's header is made to name a processor that does not exist.
    const steps = "RUN cp /bin/dash /sh && printf zz | dd of=/sh bs=1 seek=18 conv=notrunc && mv /sh /bin/dash";
    expect(await startupOf(dockerfile({ steps }))).toMatchObject({
      status: "error",
      evidence: [`This engine cannot run programs for ${platform}.`],
    });
  });
});
