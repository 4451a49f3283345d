import { defineCheck, skip } from "../../check.js";

export const stateContract = defineCheck({
  id: "runtime.state_contract",
  run: () => skip("This check is not built yet."),
});
