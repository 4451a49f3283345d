import { defineCheck, skip } from "../../check.js";

export const observationSchema = defineCheck({
  id: "runtime.observation_schema",
  run: () => skip("This check is not built yet."),
});
