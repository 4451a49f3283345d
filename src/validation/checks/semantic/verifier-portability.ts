import { defineCheck, skip } from "../../check.js";

export const verifierPortability = defineCheck({
  id: "semantic.verifier_portability",
  run: () => skip("This check is not built yet."),
});
