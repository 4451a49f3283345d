import { defineCheck, skip } from "../../check.js";

export const hostContainment = defineCheck({
  id: "runtime.host_containment",
  run: () => skip("This check is not built yet."),
});
