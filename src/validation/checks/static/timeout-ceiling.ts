import { defineCheck, skip } from "../../check.js";

export const timeoutCeiling = defineCheck({
  id: "static.timeout_ceiling",
  run: () => skip("This check is not built yet."),
});
