import { spawnSync } from "node:child_process";
import { foldersAbove } from "./paths.js";

/** A git hook sets these for the repository that it runs in, which need not be the package's. */
const NO_INHERITED_REPOSITORY = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export interface Tracked {
  /** Takes a path relative to the package. A folder's ends in `/`, and counts if it holds a tracked file. */
  has(path: string): boolean;
  /** Why git gave no list. */
  failure?: string;
}

/** Asks git which files below a folder it tracks. */
export function readTracked(root: string): Tracked {
  // The repository's settings are as untrusted as the package, and could name a program to watch files or to fetch.
  const command = ["-C", root, "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--recurse-submodules"];
  const { status, stdout, stderr, error } = spawnSync("git", command, {
    env: { ...process.env, ...NO_INHERITED_REPOSITORY, GIT_ALLOW_PROTOCOL: "none" },
    encoding: "utf8",
    maxBuffer: 1024 ** 3,
    timeout: 60_000,
  });
  if (status !== 0) return { has: () => false, failure: error?.message ?? stderr.split("\n")[0] };
  // On macOS, git and the file system spell accents differently.
  const files = stdout.normalize().split("\0");
  const paths = new Set(files.flatMap((file) => [file, ...foldersAbove(file).map((folder) => `${folder}/`)]));
  return { has: (path) => paths.has(path.normalize()) };
}
