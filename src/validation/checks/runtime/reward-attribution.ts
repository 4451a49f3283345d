import { defineCheck, skip } from "../../check.js";

export const rewardAttribution = defineCheck({
  id: "runtime.reward_attribution",
  run: () => skip("This check is not built yet."),
});
