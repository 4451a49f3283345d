// What a user does with a new environment, on the engine in DOCKER_HOST. CI runs it on both image stores, and `vm` on
// cgroup v2 and Podman. It needs only Node, the docker command and a built copy of this tool.
//
//   node scripts/engines/main-job.mjs REGISTRY [TEMPLATE...]

import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { collectOracle, openenv, outputOf, run, runSteps, validate } from "./steps.mjs";

const [registry, ...templates] = process.argv.slice(2);
if (!registry) {
  console.error("usage: main-job.mjs REGISTRY [TEMPLATE...]");
  process.exit(2);
}

const docker = (...args) => outputOf(run("docker", args));

for (const template of templates.length > 0 ? templates : ["typescript", "harbor"]) {
  const folder = mkdtempSync(join(tmpdir(), "main-job-"));
  const environment = join(folder, "my-env");
  const prefix = `${registry}/${randomUUID()}`;
  const images = [];
  await runSteps(template, {
    init: () => void openenv("init", environment, "--template", template, "--no-install"),
    "validate --strict": () => validate([environment, "--strict"]),
    build() {
      const tag = `${prefix}/built`;
      openenv("build", environment, "--tag", tag);
      images.push(tag);
      docker("image", "inspect", tag);
    },
    "push --registry"() {
      const { target, tags, reference } = JSON.parse(openenv("push", environment, "--registry", prefix, "--json"));
      docker("image", "rm", ...tags.map((tag) => `${target}:${tag}`));
      docker("pull", reference);
      images.push(reference);
      return "pulled by its digest";
    },
    collect: () => collectOracle(environment, join(folder, "run")),
  });
  if (images.length > 0) run("docker", ["image", "rm", ...images]);
  rmSync(folder, { recursive: true });
}
