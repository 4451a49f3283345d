import { defineCheck, skip } from "../../check.js";

export const oracleMax = defineCheck({
  id: "semantic.oracle_max",
  run: () => skip("This check is not built yet."),
});
