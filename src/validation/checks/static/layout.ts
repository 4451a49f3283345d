import { defineCheck, skip } from "../../check.js";

export const layout = defineCheck({
  id: "static.layout",
  run: () => skip("This check is not built yet."),
});
