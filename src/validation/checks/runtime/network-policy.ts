import { defineCheck, skip } from "../../check.js";

export const networkPolicy = defineCheck({
  id: "runtime.network_policy",
  run: () => skip("This check is not built yet."),
});
