import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const WINDOWS = process.platform === "win32";

/** The folder of programs in the package's virtual environment, if it has one. */
export const virtualEnvironmentBin = (root: string): string | undefined =>
  [".venv", "venv"].map((name) => join(root, name, WINDOWS ? "Scripts" : "bin")).find((bin) => existsSync(bin));

/** A `PATH` with the package's own programs first, then the Node.js that runs us if there is no other. */
export function localPath(root: string): string {
  const folders = [virtualEnvironmentBin(root), join(root, "node_modules", ".bin"), process.env.PATH];
  return [...folders, dirname(process.execPath)].filter(Boolean).join(delimiter);
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Finds a program by name. `python` and `python3` stand in for each other, since systems have one or the other. */
export function findProgram(name: string, path: string): string | undefined {
  const names = /^python(3[\d.]*)?$/.test(name) ? [name, "python3", "python"] : [name];
  const files = WINDOWS ? names.flatMap((one) => [`${one}.exe`, `${one}.cmd`]) : names;
  const folders = path.split(delimiter).filter(Boolean);
  return folders.flatMap((folder) => files.map((file) => join(folder, file))).find(isProgram);
}
