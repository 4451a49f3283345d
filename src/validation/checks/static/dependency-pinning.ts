import { defineCheck, skip } from "../../check.js";

export const dependencyPinning = defineCheck({
  id: "static.dependency_pinning",
  run: () => skip("This check is not built yet."),
});
