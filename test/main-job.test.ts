import { execa } from "execa";
import { expect, it } from "vitest";
import { REPOSITORY } from "./support/cli.js";
import { CONTAINERD_HOST, containerdEngine, describeWith, engine, REGISTRY, registry } from "./support/peers.js";

const STEPS = ["init", "validate --strict", "build", "push --registry", "collect"];

function mainJobPasses(env) {
  it.each(["typescript", "harbor"])(
    "takes the %s template from init to collect",
    { timeout: 900_000 },
    async (name) => {
      const job = ["scripts/engines/main-job.mjs", REGISTRY, name];
      const { all } = await execa(process.execPath, job, { cwd: REPOSITORY, env, all: true, reject: false });
      expect(all.match(/^\w+ \w+: [^(]+(?= \()/gm), all).toEqual(STEPS.map((step) => `PASS ${name}: ${step}`));
    },
  );
}

describeWith([engine, registry], "the main job", () => mainJobPasses({}));

describeWith([containerdEngine, registry], "the main job on the containerd image store", () => {
  const env = { DOCKER_HOST: CONTAINERD_HOST };

  it("runs on an engine that has that store", async () => {
    expect((await execa("docker", ["info"], { env })).stdout).toContain("io.containerd.snapshotter");
  });

  mainJobPasses(env);
});
