import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { digestOf, sourceFiles } from "../../package/files/digest.js";
import { unlessUnreadable } from "../../package/files/read.js";
import { DROPPED, METADATA, RESULTS, RUN_FILES } from "../../play/stored-run/format.js";
import { formatFinding } from "../../support/finding.js";
import type { Settings } from "../settings.js";
import type { Target } from "../targets/target.js";

/** The files that a local target is made of. */
export interface Source {
  digest: string;
  /** A hint at what differs, since no file's own digest is stored. */
  modifiedAfter(timeMs: number): string[];
}

/** Runs are often kept inside the package that they play. */
function runFoldersAmong(paths: string[]): string[] {
  const all = new Set(paths);
  const holdsEpisodes = (folder: string): boolean =>
    [RESULTS, DROPPED].some((file) => all.has(posix.join(folder, file)));
  return paths
    .filter((path) => posix.basename(path) === METADATA)
    .map(posix.dirname)
    .filter(holdsEpisodes);
}

/** Undefined for a server or an image. Hidden files are other tools' state, and do not count. */
export async function sourceOf(
  target: Target,
  { outputDir, tasks, signal, onProgress }: Settings,
): Promise<Source | undefined> {
  const root = target.pkg?.root ?? (target.attemptOf && realpathSync.native(target.label));
  if (!root) return undefined;
  const all = unlessUnreadable(
    () => sourceFiles(root),
    (fault) =>
      void onProgress?.({
        kind: "warning",
        text: `A change to the package will go unnoticed. ${formatFinding(fault)}`,
      }),
  );
  if (!all) return undefined;
  const fromRoot = (path: string): string =>
    relative(root, existsSync(path) ? realpathSync.native(path) : path).replaceAll(sep, "/") || ".";
  const runs = [fromRoot(outputDir), ...runFoldersAmong(all.map(({ path }) => path))];
  const ofRuns = runs.flatMap((run) => (run === "." ? RUN_FILES : run));
  const notSource = tasks === undefined ? ofRuns : [...ofRuns, fromRoot(tasks)];
  const files = all.filter(
    ({ path }) => !/(^|\/)\./.test(path) && !notSource.some((other) => `${path}/`.startsWith(`${other}/`)),
  );
  return {
    digest: await digestOf(root, files, signal),
    modifiedAfter: (timeMs) =>
      files.map(({ path }) => path).filter((path) => lstatSync(join(root, path)).mtimeMs > timeMs),
  };
}
