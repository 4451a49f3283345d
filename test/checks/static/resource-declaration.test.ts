import { expect, it } from "vitest";
import { cases } from "../../catalogue/cases/declarations.js";
import { describeFaults, describeSound, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "static.resource_declaration";

describeFaults(ID);
describeSound("sound declarations", cases);

it("records the budgets", async () => {
  expect(await resultOf(ID, servedPackage())).toMatchObject({
    status: "pass",
    measured: { cpu: 1, memory_mb: 256, disk_mb: 64, episode_timeout_s: 60 },
  });
});

it("skips a package that declares none", async () => {
  expect((await resultOf(ID, servedPackage({ manifest: { validation: undefined } }))).status).toBe("skip");
});

it("compares a task's contract with its task.toml", async () => {
  const contract = {
    profile: "harbor-semantic-v1",
    reward_key: "reward",
    reward: { range: [0, 1], oracle_tolerance: 0, floor_margin: 0.5 },
    resources: { cpu: 1, memory_mb: 512, disk_mb: 512, episode_timeout_s: 60 },
    types: { tags: ["harbor"] },
  };
  const { evidence } = await resultOf(ID, {
    "task.toml": "[environment]\ncpus = 1\nmemory_mb = 4096\n",
    "instruction.md": "Do it.\n",
    "tests/test.sh": "#!/bin/sh\n",
    "environment/Dockerfile": "FROM debian:12\n",
    "validation/openenv.json": JSON.stringify(contract),
  });
  expect(evidence).toEqual(["task.toml:3: task.toml gives 4096 MiB, but the declared memory_mb is 512"]);
});
