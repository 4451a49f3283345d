import { defineCheck, skip } from "../../check.js";

export const replayability = defineCheck({
  id: "semantic.replayability",
  run: () => skip("This check is not built yet."),
});
