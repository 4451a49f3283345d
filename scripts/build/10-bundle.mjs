// The command and the library, split so that a command loads only the code that it runs.
import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { compiledSchemas } from "./compiled-schemas.mjs";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// Loading these file by file would cost more than the quick commands themselves.
const inlined = new Set(["chalk", "commander", "dockerfile-ast", "ignore", "@balena/dockerignore", "yaml"]);

await build({
  entryPoints: { cli: "src/commands/main.ts", index: "src/index.ts", runtime: "src/runtime/index.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !inlined.has(name)),
  // Inlined CommonJS code requires Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  plugins: [compiledSchemas],
  logLevel: "warning",
});
