// Installs the build tools where they are missing (a bare clone, a global install from git), then builds.
import { execSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { rename, rm, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// npm hands its own flags, --global among them, to scripts through the environment.
const npm = (words, cwd) =>
  execSync(`npm ${words} --ignore-scripts --no-audit --no-fund --global=false --location=project --dry-run=false`, {
    cwd,
    stdio: ["ignore", 2, 2],
  });
const remove = (path) => rm(path, { recursive: true, force: true, maxRetries: 10 });

/**
 * For `npm install --global GIT_URL`, npm prepares a temporary clone with a second npm, which inherits --global. That
 * one replaces the half-made installation with a link to the clone, and the clone is then deleted. This puts a real
 * folder back, with the dependencies that were lost, for the first npm to unpack into.
 */
async function undoLinkToTemporaryClone() {
  const { _PACOTE_NO_PREPARE_: isGitClone, npm_config_global_prefix: prefix } = process.env;
  if (!isGitClone || !prefix) return;
  const { name, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const installation = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", name);
  const isLink = existsSync(installation) && lstatSync(installation).isSymbolicLink();
  if (!isLink || realpathSync(installation) !== realpathSync(".")) return;

  await unlink(installation);
  mkdirSync(installation, { recursive: true });
  // The first npm may still be writing to the installation, and has written here through the link.
  const staging = mkdtempSync(`${installation}-`);
  try {
    await writeFile(join(staging, "package.json"), JSON.stringify({ dependencies }));
    npm("install --no-package-lock", staging);
    await remove("node_modules");
    await remove(join(installation, "node_modules"));
    await rename(join(staging, "node_modules"), join(installation, "node_modules"));
  } finally {
    await remove(staging);
  }
}

await undoLinkToTemporaryClone();
if (!existsSync("node_modules/esbuild/package.json")) npm("ci --include=dev");
await import("./build.mjs");
