// Type declarations for the library's entry points, and for nothing that they do not reach.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const flags = ["--declaration", "--emitDeclarationOnly", "--noCheck", "--stripInternal", "--outDir", "dist/types"];
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...flags], { stdio: ["ignore", 2, 2] });

// Since TypeScript 6, an installed @types/node counts only where something names it.
const NODE_TYPES = '/// <reference types="node" />\n';

const entries = ["dist/types/index.d.ts", "dist/types/runtime/index.d.ts"].map((path) => join(path));
const reached = new Map(entries.map((path) => [path, ""]));
for (const [path] of reached) {
  const text = readFileSync(path, "utf8");
  reached.set(path, text);
  for (const [, source] of text.matchAll(/(?:from |import\()"(\.[^"]+)\.js"/g)) {
    const target = join(dirname(path), `${source}.d.ts`);
    if (!reached.has(target)) reached.set(target, "");
  }
}
rmSync("dist/types", { recursive: true });
for (const [path, text] of reached) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, entries.includes(path) ? NODE_TYPES + text : text);
}
