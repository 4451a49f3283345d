import { defineCheck, skip } from "../../check.js";

export const seedControl = defineCheck({
  id: "runtime.seed_control",
  run: () => skip("This check is not built yet."),
});
