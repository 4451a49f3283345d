import { defineCheck, skip } from "../../check.js";

export const imageHygiene = defineCheck({
  id: "static.image_hygiene",
  run: () => skip("This check is not built yet."),
});
