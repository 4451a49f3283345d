import { defineCheck, skip } from "../../check.js";

export const sbom = defineCheck({
  id: "static.sbom",
  run: () => skip("This check is not built yet."),
});
