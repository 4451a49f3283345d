import { defineCheck, skip } from "../../check.js";

export const oracleContainment = defineCheck({
  id: "runtime.oracle_containment",
  run: () => skip("This check is not built yet."),
});
