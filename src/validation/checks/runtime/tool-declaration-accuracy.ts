import { defineCheck, skip } from "../../check.js";

export const toolDeclarationAccuracy = defineCheck({
  id: "runtime.tool_declaration_accuracy",
  run: () => skip("This check is not built yet."),
});
