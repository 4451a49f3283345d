// The library and the command, split so that a run loads only the code that it needs. They hold the parts of other
// packages that they use, which are quicker to load and far smaller. `dependencies` and `peerDependencies` stay outside.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { compiledSchemas } from "./compiled-schemas.mjs";
import { leftOut } from "./left-out.mjs";
import { namedExports } from "./named-exports.mjs";
import { noticesOf } from "./notices.mjs";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const bundle = await build({
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  // Some packages' `main` is a UMD file, whose imports a bundler cannot see.
  mainFields: ["module", "main"],
  target: "node20",
  // Quicker to parse. Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: "none",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  plugins: [compiledSchemas, leftOut, namedExports],
  metafile: true,
  logLevel: "warning",
  entryPoints: { index: "src/index.ts", runtime: "src/runtime/index.ts", main: "src/commands/main.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  // Inlined CommonJS code requires Node's own modules. Few chunks do, so each makes its `require` on use.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = (name) => __createRequire(import.meta.url)(name);',
  },
});

writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesOf([bundle]));
