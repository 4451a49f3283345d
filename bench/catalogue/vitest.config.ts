import { defineConfig } from "vitest/config";

// The catalogue's cases and helpers are written for Vitest, so the comparison runs in it too.
export default defineConfig({
  oxc: { target: "node20" },
  test: { include: ["bench/catalogue/compare.ts"], testTimeout: 900_000, maxConcurrency: 2, reporters: ["dot"] },
});
