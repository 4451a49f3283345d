import { defineCheck, skip } from "../../check.js";

export const episodeDeterminism = defineCheck({
  id: "runtime.episode_determinism",
  run: () => skip("This check is not built yet."),
});
