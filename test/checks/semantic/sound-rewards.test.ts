import { describe, expect, it } from "vitest";
import { cases } from "../../catalogue/cases/sound-rewards.js";
import { validateFiles } from "../../catalogue/run.js";

const WITHOUT_CONTAINER = [
  "reward_well_formed",
  "oracle_max",
  "floor_gap",
  "no_solution_leakage",
  "verifier_determinism",
  "replayability",
];

describe("sound but unusual rewards pass every semantic check that needs no container", () => {
  for (const { name, files } of cases) {
    it(name, async () => {
      const only = [...WITHOUT_CONTAINER, ...(name.includes("canary") ? ["canary_floor"] : [])];
      const { report } = await validateFiles(files(), { only });
      expect(report.results).toHaveLength(only.length);
      expect(report.results.filter(({ status }) => status !== "pass")).toEqual([]);
    });
  }
});
