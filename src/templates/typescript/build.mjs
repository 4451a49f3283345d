// Compiles the server into dist/server.mjs, which is what the image runs.
import { readFileSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

await build({
  entryPoints: ["src/server.ts"],
  outfile: "dist/server.mjs",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Dependencies load from node_modules, so native ones work too. Zod is compiled in, for a quicker start.
  external: Object.keys(dependencies).filter((name) => name !== "zod"),
});
