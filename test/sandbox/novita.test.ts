import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { SandboxPool } from "../../src/sandbox/pool.js";
import { openProvider } from "../../src/sandbox/providers.js";
import { ProviderUnavailable, RetryableError, StartFailed, UnsupportedSpec } from "../../src/support/faults.js";
import { openenv } from "../support/cli.js";
import { docker, openssl } from "../support/cloud/engine.js";
import { expectRemoteValidation, solveHarborTemplate } from "../support/cloud/journeys.js";
import { startNovita } from "../support/cloud/novita.js";
import { NOVITA_REGISTRY } from "../support/cloud/novita-builder.js";
import { folderWith } from "../support/folders.js";
import { describeWith, engine, REGISTRY, registry } from "../support/peers.js";
import { buildOf, describeContract, specFor } from "./contract.js";

const IMAGE = "node:22-slim";
const open = () => openProvider("novita");

afterEach(() => vi.unstubAllEnvs());

it("asks for the key before it sends anything", async () => {
  vi.stubEnv("NOVITA_API_KEY", "");
  vi.stubEnv("NOVITA_API_URL", "http://127.0.0.1:0");
  await expect(open()).rejects.toThrow("NOVITA_API_KEY is not set.");
});

describeWith([engine, registry, openssl], "novita", () => {
  let novita: Awaited<ReturnType<typeof startNovita>>;
  beforeAll(async () => {
    novita = await startNovita();
    Object.assign(process.env, novita.env);
  });
  afterAll(() => novita?.stop());

  describeContract(open);

  it("validates the TypeScript template, and skips by name what Novita cannot show", async () => {
    const folder = folderWith();
    await openenv(["init", "guess", "-o", folder, "--no-install", "-y"]);
    await expectRemoteValidation(join(folder, "guess"), "novita");
  });

  it("serves a Harbor task", () => solveHarborTemplate("novita"));

  it("converts a registry image once, and keeps its variables", async () => {
    const { builds } = novita.state;
    const pool = new SandboxPool(await open(), specFor(IMAGE, { idle: true, port: 9000 }), { ready: async () => {} });
    const [{ sandbox }] = await Promise.all([pool.acquire(), pool.acquire(), pool.acquire()]);
    expect(novita.state.builds).toBe(builds + 1);
    expect(await (await open()).list()).toHaveLength(3);
    expect(sandbox.url).toBe(`https://9000-${sandbox.id}.novita.test`);
    const { Config } = await docker.getImage(IMAGE).inspect();
    expect((await sandbox.exec(["env"])).stdout.split("\n")).toEqual(expect.arrayContaining(Config.Env));
    await pool.close();
    expect(novita.machines.size).toBe(0);
  });

  it("asks for no network when the spec does", async () => {
    await using sandbox = await (await open()).create(specFor(IMAGE, { idle: true, network: { mode: "no-network" } }));
    const { HostConfig } = await novita.machines.get(sandbox.id).container.inspect();
    expect(HostConfig.NetworkMode).toBe(novita.offline.id);
  });

  it.each([
    [429, false, RetryableError, /limiting this account: too many/],
    [402, false, ProviderUnavailable, /refuses this account: 402: too many/],
    [504, true, RetryableError, /504/],
  ])("words a %i, and leaves nothing behind", async (code, after, kind, message) => {
    novita.state.failures.push({ route: "POST /sandboxes", code, after, message: "too many" });
    const error = await (await open()).create(specFor(IMAGE, { idle: true })).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(kind);
    expect(error.message).toMatch(message);
    expect(novita.machines.size).toBe(0);
  });

  it("explains a wrong key, a missing image and a size that Novita lacks", async () => {
    const provider = await open();
    await expect(provider.create(specFor(`${NOVITA_REGISTRY}/no/such:image`))).rejects.toThrow(StartFailed);
    const resources = { cpu: 64, memoryMb: 256, diskMb: 64 };
    await expect(provider.create(specFor(IMAGE, { resources }))).rejects.toThrow(UnsupportedSpec);
    vi.stubEnv("NOVITA_API_KEY", "sk_wrong");
    await expect(open()).rejects.toThrow("Novita does not accept the key in NOVITA_API_KEY.");
  });

  it("builds again only when a file changes, and keeps no template of a failed build", async () => {
    const provider = await open();
    const files = { Dockerfile: `FROM ${IMAGE}\nCOPY a /a\nRUN grep -q good /a\n`, a: "good", b: "unused" };
    const first = await provider.build(buildOf(files));
    const [builds, templates] = [novita.state.builds, novita.templates.size];
    expect(await provider.build(buildOf({ ...files, b: "changed" }))).toBe(first);
    expect(novita.state.builds).toBe(builds);
    await expect(provider.build(buildOf({ ...files, a: "bad" }))).rejects.toMatchObject({ at: { line: 3 } });
    expect(novita.templates.size).toBe(templates);
  });

  it("builds here and pushes what cannot be flattened, once a registry is named", async () => {
    const request = buildOf({
      Dockerfile: `FROM debian:bookworm-slim\nCOPY --from=${IMAGE} /etc/passwd /copy\nUSER nobody\n`,
    });
    const provider = await open();
    await expect(provider.build(request)).rejects.toThrow(
      /^Dockerfile:2: .*node:22-slim, which is not an earlier stage/,
    );
    vi.stubEnv("OPENENV_REGISTRY", `${REGISTRY}/novita`);
    await using sandbox = await provider.create(
      specFor(await provider.build(request), { profile: "task", idle: true }),
    );
    expect((await sandbox.exec(["sh", "-c", "id -un; grep -c ^node: /copy"])).stdout).toBe("nobody\n1\n");
  });
});
