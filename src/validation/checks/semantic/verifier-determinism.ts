import { defineCheck, skip } from "../../check.js";

export const verifierDeterminism = defineCheck({
  id: "semantic.verifier_determinism",
  run: () => skip("This check is not built yet."),
});
