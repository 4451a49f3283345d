// The command and the library, split so that a command loads only the code that it runs.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { compiledSchemas } from "./compiled-schemas.mjs";

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

// Loading these file by file would cost more than the quick commands themselves.
const inlined = new Set(["chalk", "commander", "dockerfile-ast", "ignore", "@balena/dockerignore", "yaml"]);

const { metafile } = await build({
  entryPoints: { cli: "src/commands/main.ts", index: "src/index.ts", runtime: "src/runtime/index.ts" },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Quicker to parse. Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !inlined.has(name)),
  // Inlined CommonJS code requires Node's own modules. Few chunks do, so each makes its `require` on use.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = (name) => __createRequire(import.meta.url)(name);',
  },
  plugins: [compiledSchemas],
  metafile: true,
  logLevel: "warning",
});

const inlinedFolders = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const notices = [...new Set(inlinedFolders)].map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : ""}\n`;
});
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices.join(`\n${"-".repeat(80)}\n\n`));
