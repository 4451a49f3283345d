// Builds dist/ by running every step in scripts/build/. Name steps to run only those: `npm run build -- bundle`.
import { readdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const wanted = process.argv.slice(2);
if (wanted.length === 0) rmSync("dist", { recursive: true, force: true });

for (const file of readdirSync("scripts/build").sort()) {
  const step = /^\d+-(.+)\.mjs$/.exec(file)?.[1];
  if (step && (wanted.length === 0 || wanted.includes(step))) await import(`./build/${file}`);
}
