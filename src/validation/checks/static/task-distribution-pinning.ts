import { defineCheck, skip } from "../../check.js";

export const taskDistributionPinning = defineCheck({
  id: "static.task_distribution_pinning",
  run: () => skip("This check is not built yet."),
});
