import { defineCheck, skip } from "../../check.js";

export const rubricIntrospectable = defineCheck({
  id: "runtime.rubric_introspectable",
  run: () => skip("This check is not built yet."),
});
