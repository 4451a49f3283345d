import { defineCheck, skip } from "../../check.js";

export const taskDeclarationAccuracy = defineCheck({
  id: "runtime.task_declaration_accuracy",
  run: () => skip("This check is not built yet."),
});
