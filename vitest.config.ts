import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 cannot parse `await using`.
  oxc: { target: "node20" },
  test: {
    include: ["test/**/*.test.ts"],
    env: { OPENENV_CACHE_DIR: fileURLToPath(new URL("node_modules/.cache/openenv", import.meta.url)) },
    // Most tests wait on an engine or a child process, so one worker more than two cores keeps them busy.
    maxWorkers: 3,
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
