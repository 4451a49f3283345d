// The script and the style sheet of the runtime's page, as a module that the later steps inline.
import { mkdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

async function textOf(file) {
  const entryPoints = [`src/runtime/page/browser/${file}`];
  const target = ["chrome108", "firefox115", "safari16"];
  const { outputFiles } = await build({
    entryPoints,
    target,
    bundle: true,
    minify: true,
    write: false,
    logLevel: "warning",
  });
  return JSON.stringify(outputFiles[0].text);
}

const [script, style] = await Promise.all(["main.ts", "style.css"].map(textOf));
mkdirSync("dist", { recursive: true });
writeFileSync("dist/page.js", `export const SCRIPT = ${script};\nexport const STYLE = ${style};\n`);
