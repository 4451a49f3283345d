import { defineCheck, skip } from "../../check.js";

export const manifest = defineCheck({
  id: "static.manifest",
  run: () => skip("This check is not built yet."),
});
