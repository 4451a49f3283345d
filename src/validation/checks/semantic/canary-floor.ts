import { defineCheck, skip } from "../../check.js";

export const canaryFloor = defineCheck({
  id: "semantic.canary_floor",
  run: () => skip("This check is not built yet."),
});
