import { defineCheck, skip } from "../../check.js";

export const noSolutionLeakage = defineCheck({
  id: "semantic.no_solution_leakage",
  run: () => skip("This check is not built yet."),
});
