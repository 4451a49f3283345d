import { defineCheck, skip } from "../../check.js";

export const resourceDeclaration = defineCheck({
  id: "static.resource_declaration",
  run: () => skip("This check is not built yet."),
});
