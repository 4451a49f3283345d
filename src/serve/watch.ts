import { existsSync, type FSWatcher, lstatSync, readdirSync, watch } from "node:fs";
import { join, relative, sep } from "node:path";
import { codeOf } from "../support/errors.js";

// Data files are left out: a server that writes one would restart itself in mid-episode.
const SOURCE = /\.(?:[cm]?[jt]sx?|py)$|^(?:openenv\.yaml|package\.json|tsconfig\.json)$/;
const NOT_SOURCE = new Set(["node_modules", "__pycache__", "dist", "build", "outputs"]);
/** An editor's save is often several writes. */
const SETTLE_MS = 100;

/**
 * Reports each burst of changes to a package's code, by one of its files. Folders are watched one by one, since a
 * recursive watch on Linux would take in every file of node_modules.
 */
export function watchSources(root: string, onChange: (file: string) => void): Disposable {
  const watchers = new Map<string, FSWatcher>();
  let timer: NodeJS.Timeout | undefined;

  function report(path: string): void {
    clearTimeout(timer);
    timer = setTimeout(onChange, SETTLE_MS, relative(root, path).replaceAll(sep, "/"));
  }

  function forget(folder: string): void {
    for (const [path, watcher] of watchers) {
      if (path !== folder && !path.startsWith(folder + sep)) continue;
      watcher.close();
      watchers.delete(path);
    }
  }

  function visit(folder: string, name: string, onSource: (path: string) => void): void {
    if (name.startsWith(".") || NOT_SOURCE.has(name)) return;
    const path = join(folder, name);
    try {
      // A folder that was replaced needs a new watch.
      forget(path);
      if (SOURCE.test(name)) onSource(path);
      else if (lstatSync(path).isDirectory() && !existsSync(join(path, "pyvenv.cfg"))) enter(path, onSource);
    } catch (error) {
      if (!["ENOENT", "ENOTDIR", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) throw error;
    }
  }

  function enter(folder: string, onSource: (path: string) => void): void {
    const watcher = watch(folder, (event, name) => {
      if (name && (event === "rename" || SOURCE.test(name))) visit(folder, name, report);
    });
    watchers.set(
      folder,
      watcher.on("error", () => forget(folder)),
    );
    for (const name of readdirSync(folder)) visit(folder, name, onSource);
  }

  enter(root, () => {});
  return {
    [Symbol.dispose]() {
      clearTimeout(timer);
      forget(root);
    },
  };
}
