// Installs the build tools where they are missing (a bare clone, a global install from git), then builds.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
if (!existsSync("node_modules/esbuild/package.json")) {
  // npm hands its own flags, --global among them, to scripts through the environment.
  execSync("npm ci --include=dev --ignore-scripts --global=false --location=project --dry-run=false", {
    stdio: ["ignore", 2, 2],
  });
}
await import("./build.mjs");
