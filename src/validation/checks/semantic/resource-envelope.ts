import { defineCheck, skip } from "../../check.js";

export const resourceEnvelope = defineCheck({
  id: "semantic.resource_envelope",
  run: () => skip("This check is not built yet."),
});
