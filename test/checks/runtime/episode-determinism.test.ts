import { expect, it } from "vitest";
import { judged } from "../../catalogue/cases/runtime.js";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

const ID = "runtime.episode_determinism";

describeFaults(ID);

it("does not mind the order of keys", async () => {
  const environment =
    "{ state: () => (sessions++ % 3 ? base.state() : { step_count: session.steps, episode_id: session.episodeId }) }";
  expect((await resultOf(ID, servedPackage({ setup: "let sessions = 0;", environment }))).status).toBe("pass");
});

it("passes a steady judge at a tolerance of 0, over 20 runs", async () => {
  expect(await resultOf(ID, servedPackage(judged("0.1", 0)))).toMatchObject({ status: "pass", measured: { runs: 20 } });
});
