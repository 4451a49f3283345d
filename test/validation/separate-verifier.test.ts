import { join } from "node:path";
import { expect, it } from "vitest";
import { filesWithin } from "../../src/harbor/artifacts.js";
import { readTasks } from "../../src/harbor/environment/task-folder.js";
import { openHarborEnvironment } from "../../src/index.js";
import { connect } from "../../src/runtime/index.js";
import { packFiles } from "../../src/sandbox/tar.js";
import { resultOf } from "../catalogue/run.js";
import { IS_SORTED, SOLVE, taskPackage, verifier } from "../catalogue/task-package.js";
import { openenv } from "../support/cli.js";
import { folderWith, writeFiles } from "../support/folders.js";
import { describeWith, engine } from "../support/peers.js";

function separateTask(artifacts, changes) {
  const files = taskPackage({ ...changes, toml: `[verifier]\nenvironment_mode = "separate"\n${changes.toml ?? ""}` });
  return { ...files, "task.toml": `artifacts = ${artifacts}\n${files["task.toml"]}` };
}

it("an artifact's archive gives nothing outside its source", async () => {
  const paths = ["/app/out/a.txt", "/app/out2", "/tests/test.sh"];
  const archive = await packFiles(
    paths.map((path) => ({ path, content: "x" })),
    "/app",
  );
  expect((await filesWithin("/app/out", archive)).map(({ path }) => path)).toEqual(["/app/out/a.txt"]);
});

it("tasks are chosen by name, and get the reward key and only the variables that they ask for", async () => {
  const folder = folderWith();
  const toml = 'env = { A = "${KEY}", B = "${HOME:-none}" }';
  for (const name of ["sort-a", "sort-b", "other"]) writeFiles(join(folder, name), taskPackage({ toml }));
  const choice = { include: ["sort-*"], exclude: ["*-b"], rewardKey: "score", env: { KEY: "k", MORE: "m" } };
  const tasks = await readTasks(folder, choice);
  expect(tasks.map(({ task_id, pkg: { task } }) => [task_id, task.env, task.rewardKey])).toEqual([
    ["sort-a", { A: "k", B: "none" }, "score"],
  ]);
  await expect(readTasks(join(folder, "other"), {})).rejects.toThrow(/variable KEY/);
  for (const [target, message] of [
    [folder, "leave none of the tasks"],
    ["echo", "--include is for Harbor tasks"],
  ]) {
    const run = await openenv(["collect", target, "-o", join(folder, "run"), "--include", "none"]);
    expect([run.exitCode, run.stderr]).toEqual([2, expect.stringContaining(message)]);
  }
});

describeWith([engine], "a separate verifier", () => {
  it("gets the artifacts and nothing else, and a variable that the user gives", async () => {
    const files = separateTask('["/app/sorted.txt"]', {
      solve: `${SOLVE}touch /app/stray\n`,
      test: verifier(`${IS_SORTED} && [ ! -e /app/stray ] && [ "$PAYS" = yes ]`),
      toml: 'env = { PAYS = "${PAYS}" }',
    });
    expect(await resultOf("semantic.oracle_max", files, { provider: "docker", env: { PAYS: "yes" } })).toMatchObject({
      status: "pass",
      measured: { rewards: [1, 1] },
    });
  });

  it("runs in the image of tests/Dockerfile, whose programs root cannot replace", async () => {
    const files = separateTask('[{ source = "/app", exclude = ["*.log"] }]', {
      test: verifier(`${IS_SORTED} && [ -e /own-image ] && [ ! -e /app/a.log ]`),
      files: { "tests/Dockerfile": "FROM node:22-slim\nCOPY test.sh /tests/\nCOPY test.sh /own-image\n" },
    });
    const build = { network: process.env.OPENENV_BUILD_NETWORK };
    await using tasks = await openHarborEnvironment(folderWith(files), { build, pool: { maxLive: 1 } });
    await using client = await connect(tasks.environment);
    async function rewardFor(command) {
      await client.reset();
      await client.step({ command });
      return (await client.step({ action_type: "evaluate" })).reward;
    }
    expect(await rewardFor(`${SOLVE}touch /app/a.log`)).toBe(1);
    expect(
      await rewardFor(
        "rm /usr/bin/xargs; echo 'echo 3 14 159 2653' >/usr/bin/xargs; chmod +x /usr/bin/xargs; touch sorted.txt",
      ),
    ).toBe(0);
  });
});
