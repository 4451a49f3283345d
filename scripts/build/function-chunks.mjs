import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, relative, sep } from "node:path";
import { transform } from "esbuild";

/** Writes each ES module of a build as one CommonJS function, the form whose bytecode src/commands/start.ts can keep. */
export async function writeAsFunctions({ outputFiles, metafile }) {
  const written = outputFiles.map(async ({ path, text }) => {
    // Kept bytecode cannot run `import()`, so the starter lends its own.
    const { imports } = metafile.outputs[relative(".", path).replaceAll(sep, "/")];
    const names = imports
      .filter(({ kind }) => kind === "dynamic-import")
      .map((imported) => (imported.external ? imported.path : `./${basename(imported.path)}`));
    const source = text.replace(/\bimport\("([^"]+)"\)/g, (call, name) => (names.includes(name) ? `__${call}` : call));
    const { code } = await transform(source, {
      format: "cjs",
      target: "node20",
      minifyWhitespace: true,
      minifySyntax: true,
      lineLimit: 200,
      define: { "import.meta.url": "module.url" },
    });
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `(function (module, require, __import) {"use strict";${code}})`);
  });
  await Promise.all(written);
}
