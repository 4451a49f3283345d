import { homedir } from "node:os";
import { join } from "node:path";

export function cacheFolder(): string {
  const { OPENENV_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (OPENENV_CACHE_DIR) return OPENENV_CACHE_DIR;
  const usual = process.platform === "darwin" ? join(homedir(), "Library", "Caches") : join(homedir(), ".cache");
  return join(XDG_CACHE_HOME || (process.platform === "win32" && LOCALAPPDATA) || usual, "openenv-cli");
}
