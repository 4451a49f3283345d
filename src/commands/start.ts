// Runs the command's chunks in dist/cli/ from the bytecode of an earlier run, since loading and compiling modules is
// most of a quick command's time. Node's own compile cache needs Node 22, and leaves the loader's share.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { compile } from "./bytecode.js";

const loaded = new Map<string, { exports: unknown }>();

const isChunk = (name: string): boolean => name.startsWith("./");

export function requireModule(name: string): unknown {
  if (!isChunk(name)) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const file = join(__dirname, "cli", name);
  const chunk = {
    exports: {},
    get url() {
      return pathToFileURL(file).href;
    },
  };
  compile(file, readFileSync(file, "utf8")).runInThisContext()(chunk, requireModule, importModule);
  loaded.set(name, chunk);
  return chunk.exports;
}

async function importModule(name: string): Promise<unknown> {
  return isChunk(name) || name.startsWith("node:") ? requireModule(name) : import(name);
}
