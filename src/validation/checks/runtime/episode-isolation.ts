import { defineCheck, skip } from "../../check.js";

export const episodeIsolation = defineCheck({
  id: "runtime.episode_isolation",
  run: () => skip("This check is not built yet."),
});
