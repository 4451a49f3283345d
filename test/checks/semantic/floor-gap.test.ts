import { describe, expect, it } from "vitest";
import { sumsPaying } from "../../catalogue/reward-packages.js";
import { describeFaults, resultOf, validateFiles } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

describeFaults("semantic.floor_gap");

describe("semantic.floor_gap", () => {
  const only = ["floor_gap", "canary_floor"];

  it("hands over a plan that works as a canary, and the scores", async () => {
    const { report, artifacts } = await validateFiles(sumsPaying("Number(isRight || answer === '')"), { only });
    const plan = report.results[0].measured.replay_plan;
    expect(artifacts.get("replays/floor-gap.json")).toEqual(plan);
    expect(artifacts.get("transcripts/floor-gap.json").turns[1]).toMatchObject({ action: { answer: "" }, reward: 1 });
    expect(artifacts.get("scores.json").players).toContainEqual({
      name: "oracle",
      role: "oracle",
      scores: Array(6).fill(1),
    });

    const kept = {
      validation: { capabilities: { canaries: "kept" } },
      files: { "kept/blank.json": JSON.stringify(plan) },
    };
    const statuses = async (reward) =>
      (await validateFiles(sumsPaying(reward, kept), { only })).report.results.map(({ status }) => status);
    expect(await statuses("Number(isRight)")).toEqual(["pass", "pass"]);
    expect(await statuses("Number(isRight || answer === '')")).toEqual(["fail", "fail"]);
  });

  it("skips when every constant action is refused", async () => {
    const environment =
      '{ step(action) { if (!/^\\d+$/.test(action.answer)) throw new Error("digits only"); return base.step(action); } }';
    const files = servedPackage({ environment, validation: { capabilities: { oracle: null } } });
    expect(await resultOf("semantic.floor_gap", files)).toMatchObject({
      status: "skip",
      evidence: [expect.stringMatching(/digits only/)],
    });
  });

  it.each([
    ["crashes", "process.exit(3)", /exited with code 3/],
    ["hangs", "new Promise(() => {})", /not answered within the 10 s/],
  ])("goes on, and says so, when the server %s on a blank answer", async (_, breakage, seen) => {
    const environment = `{ step: (action) => (action.answer === "" ? ${breakage} : base.step(action)) }`;
    const result = await resultOf(
      "semantic.floor_gap",
      servedPackage({ environment, validation: { resources: { episode_timeout_s: 10 } } }),
    );
    expect(result).toMatchObject({ status: "pass", evidence: [expect.any(String), expect.stringMatching(seen)] });
  });

  it("gives a lucky player more seeds before it blames the package", async () => {
    const files = sumsPaying("Number(isRight || (answer === '' && session.seed < 42 + 12))");
    const { status, measured } = await resultOf("semantic.floor_gap", files);
    expect([status, measured.seeds, measured.floor]).toEqual(["pass", 40, 0.3]);
  });
});
