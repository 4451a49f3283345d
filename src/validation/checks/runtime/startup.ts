import { defineCheck, skip } from "../../check.js";

export const startup = defineCheck({
  id: "runtime.startup",
  run: () => skip("This check is not built yet."),
});
