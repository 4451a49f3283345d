import { defineCheck, skip } from "../../check.js";

export const resourceBounds = defineCheck({
  id: "runtime.resource_bounds",
  run: () => skip("This check is not built yet."),
});
