// The runtime as one module and one declaration file, which `init` copies into a new package.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const read = (path) => readFileSync(path, "utf8");
const { name, version, license } = JSON.parse(read("package.json"));
const ws = JSON.parse(read("node_modules/ws/package.json"));
const heading = `The OpenEnv runtime, from ${name} ${version} (${license}). Generated: \`openenv validate --fix\` renews it.`;

await build({
  entryPoints: ["src/runtime/index.ts"],
  outfile: "dist/vendor/openenv.js",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minify: true,
  lineLimit: 160,
  // The optional native helpers of ws cannot be inlined.
  define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true" },
  banner: {
    js: [
      `/*! ${heading}\n\nIt includes ws ${ws.version}:\n\n${read("node_modules/ws/LICENSE")}*/`,
      'import { createRequire as __createRequire } from "node:module";',
      "const require = __createRequire(import.meta.url);",
    ].join("\n"),
  },
  logLevel: "warning",
});

const RELATIVE_SOURCE = / from "(\.[^"]+)\.js";$/gm;

/** A declaration file and all that it imports, by path. */
function collect(path, files = new Map()) {
  if (files.has(path)) return files;
  files.set(path, read(path));
  for (const [, source] of read(path).matchAll(RELATIVE_SOURCE)) collect(join(dirname(path), `${source}.d.ts`), files);
  return files;
}

const [entry, ...modules] = collect(join("dist/types/runtime/index.d.ts")).values();
const declarations = modules.map((text) =>
  text.replace(/^(import .*|export \{\};)\r?\n/gm, "").replace(/^export /gm, ""),
);
writeFileSync(
  "dist/vendor/openenv.d.ts",
  [`// ${heading}\n`, ...declarations, entry.replace(/^\/\/\/ .*\n/, "").replace(RELATIVE_SOURCE, ";")].join(""),
);
