import { defineCheck, skip } from "../../check.js";

export const rewardWellFormed = defineCheck({
  id: "runtime.reward_well_formed",
  run: () => skip("This check is not built yet."),
});
