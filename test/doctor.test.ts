import { describe, expect, it } from "vitest";
import { openenv } from "./support/cli.js";
import { engineProxy } from "./support/engine-proxy.js";
import { folderWith } from "./support/folders.js";
import { startHub, TOKENS } from "./support/hub/index.js";
import { ACCOUNT, dockerConfigWith, registryProgram, startLockedRegistry } from "./support/locked-registry.js";
import { describeWith, engine } from "./support/peers.js";

const NO_TOKEN = { HF_TOKEN: undefined, HUGGING_FACE_HUB_TOKEN: undefined, HF_TOKEN_PATH: undefined };

async function doctor(env, ...flags) {
  const { exitCode, stdout } = await openenv(["doctor", "--json", ...flags], {
    env: { ...NO_TOKEN, HF_HOME: folderWith(), OPENENV_REGISTRY: undefined, ...env },
  });
  const trials = Object.fromEntries(JSON.parse(stdout).trials.map((trial) => [trial.name, trial]));
  return { exitCode, stdout, trials };
}

describe("openenv doctor without an engine", () => {
  const noEngine = () => ({ DOCKER_HOST: `unix://${folderWith()}/none.sock` });

  it("fails, names the fix, and does not claim what it could not try", async () => {
    const { exitCode, stdout } = await openenv(["doctor"], {
      env: { ...noEngine(), ...NO_TOKEN, HF_HOME: folderWith() },
    });
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(/FAIL {2}engine +No Docker engine answers.*\n +fix: Start Docker/);
    expect(stdout).not.toContain("PASS");
  });

  it.each([
    [TOKENS.author, "pass"],
    [TOKENS.reader, "warn"],
    ["hf_unknown", "fail"],
  ])("judges the token %s as %s, and does not show it", async (HF_TOKEN, status) => {
    await using hub = await startHub();
    const { stdout, trials } = await doctor({ ...noEngine(), ...hub.env, HF_TOKEN });
    expect(trials["Hub token"].status).toBe(status);
    expect(stdout).not.toContain(HF_TOKEN);
  });
});

describeWith([engine, registryProgram], "openenv doctor", () => {
  const loginTo = ({ host }, password) => {
    const auth = Buffer.from(`${ACCOUNT.user}:${password}`).toString("base64");
    return { DOCKER_CONFIG: dockerConfigWith({ auths: { [host]: { auth } } }) };
  };

  it("passes a sound engine and a stored login", async () => {
    await using registry = await startLockedRegistry();
    const { exitCode, stdout, trials } = await doctor(
      loginTo(registry, ACCOUNT.password),
      "--registry",
      `${registry.host}/me`,
    );
    expect(Object.values(trials).filter(({ status }) => status !== "pass")).toMatchObject([
      { name: "Hub token", status: "skip" },
    ]);
    expect(exitCode).toBe(0);
    expect(stdout).not.toContain(ACCOUNT.password);
  });

  it("fails an engine that starts nothing, and a login that is refused", async () => {
    await using registry = await startLockedRegistry();
    using proxy = await engineProxy({ refuses: /^POST \/containers\/\w+\/start/ });
    const env = { ...loginTo(registry, "wrong"), DOCKER_HOST: proxy.host };
    expect(await doctor(env, "--registry", registry.host)).toMatchObject({
      exitCode: 1,
      trials: {
        build: { status: "pass" },
        start: { status: "fail", message: expect.stringContaining("something broke") },
        port: { status: "skip" },
        "registry login": { status: "fail", fix: `Run \`docker login ${registry.host}\`.` },
      },
    });
  });
});
