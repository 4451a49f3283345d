import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

let root: string | undefined;
let version: string | undefined;

/** A path inside this installation of the tool, whether it runs from `src/` or from `dist/`. */
export function installedPath(...segments: string[]): string {
  if (root === undefined) {
    root = dirname(fileURLToPath(import.meta.url));
    while (!existsSync(join(root, "bin", "openenv.js")) && dirname(root) !== root) root = dirname(root);
  }
  return join(root, ...segments);
}

export function installedVersion(): string {
  version ??= String(JSON.parse(readFileSync(installedPath("package.json"), "utf8")).version);
  return version;
}
