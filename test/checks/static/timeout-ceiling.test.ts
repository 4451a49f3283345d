import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";

const ID = "static.timeout_ceiling";

describeFaults(ID);

const taskWith = (settings) => ({
  "task.toml": settings,
  "instruction.md": "Do it.\n",
  "tests/test.sh": "#!/bin/sh\n",
  "environment/Dockerfile": "FROM debian:12\n",
});

it.each(["[agent]\ntimeout_sec", "[verifier]\ntimeout_sec", "[environment]\nbuild_timeout_sec"])(
  "holds a task's %j to the ceiling",
  async (key) => {
    expect((await resultOf(ID, taskWith(`${key} = 3600\n`))).status).toBe("pass");
    expect(await resultOf(ID, taskWith(`${key} = 7200\n`))).toMatchObject({
      status: "fail",
      evidence: [expect.stringMatching(/^task\.toml:2: .* is 7200 s/)],
    });
  },
);
