import { existsSync, type Stats } from "node:fs";
import { basename, join, relative, sep } from "node:path";
import { watch } from "chokidar";

// Data files are left out: a server that writes one would restart itself in mid-episode.
const SOURCE = /\.(?:[cm]?[jt]sx?|py)$|^(?:openenv\.yaml|package\.json|tsconfig\.json)$/;
const NOT_SOURCE = new Set(["node_modules", "__pycache__", "dist", "build", "outputs"]);
/** An editor's save is often several writes. */
const SETTLE_MS = 100;

function isIgnored(path: string, watched: RegExp, stats?: Stats): boolean {
  const name = basename(path);
  if (name.startsWith(".") || NOT_SOURCE.has(name)) return true;
  return stats?.isDirectory() ? existsSync(join(path, "pyvenv.cfg")) : stats !== undefined && !watched.test(name);
}

/** Reports each burst of changes to a package's code, by one of its files. */
export async function watchSources(
  root: string,
  onChange: (file: string) => void,
  onError: (error: unknown) => void,
  watched = SOURCE,
): Promise<AsyncDisposable> {
  let timer: NodeJS.Timeout | undefined;
  const ignored = (path: string, stats?: Stats): boolean =>
    relative(root, path) !== "" && isIgnored(path, watched, stats);
  const watcher = watch(root, { ignored, ignoreInitial: true, followSymlinks: false, ignorePermissionErrors: true });
  watcher.on("error", onError).on("all", (_, path) => {
    if (!watched.test(basename(path))) return;
    clearTimeout(timer);
    timer = setTimeout(onChange, SETTLE_MS, relative(root, path).replaceAll(sep, "/"));
  });
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
  return {
    [Symbol.asyncDispose]() {
      clearTimeout(timer);
      return watcher.close();
    },
  };
}
