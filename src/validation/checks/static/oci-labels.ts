import { defineCheck, skip } from "../../check.js";

export const ociLabels = defineCheck({
  id: "static.oci_labels",
  run: () => skip("This check is not built yet."),
});
