import { defineCheck, skip } from "../../check.js";

export const trajectoryRecord = defineCheck({
  id: "runtime.trajectory_record",
  run: () => skip("This check is not built yet."),
});
