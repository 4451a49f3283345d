import { defineCheck, skip } from "../../check.js";

export const reproducibleBuild = defineCheck({
  id: "static.reproducible_build",
  run: () => skip("This check is not built yet."),
});
