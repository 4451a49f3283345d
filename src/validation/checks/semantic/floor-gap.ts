import { defineCheck, skip } from "../../check.js";

export const floorGap = defineCheck({
  id: "semantic.floor_gap",
  run: () => skip("This check is not built yet."),
});
