import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError } from "../../support/errors.js";
import type { WorkOptions } from "../../support/progress.js";
import type { EnvironmentDescription, StoredEpisode } from "./episode.js";
import { episodeReader } from "./episode.js";
import { DROPPED, METADATA, RESULTS } from "./format.js";
import type { Ending } from "./lines.js";
import { recordsIn } from "./lines.js";
import type { RunFacts } from "./metadata.js";
import { factsOf, readMetadata } from "./metadata.js";
import { outcomeOf } from "./outcome.js";

/** What `collect`, ours or the reference's, left in a folder. Reading changes nothing, and needs no lock. */
export interface StoredRun extends RunFacts {
  folder: string;
  /** Kept episodes, then dropped ones, one at a time. Runs that stored no actions need `environment` to give any. */
  episodes(options?: WorkOptions & { environment?: EnvironmentDescription | undefined }): AsyncGenerator<StoredEpisode>;
}

export const holdsRun = (folder: string): boolean => [RESULTS, DROPPED].some((file) => existsSync(join(folder, file)));

/** `path` is a run's folder, or one of the files in it. */
export function openRun(path: string): StoredRun {
  const isRunFile = [RESULTS, DROPPED, METADATA].includes(basename(path));
  const folder = isRunFile && statSync(path, { throwIfNoEntry: false })?.isFile() ? dirname(path) : path;
  const metadata = readMetadata(join(folder, METADATA));
  if (!metadata && !holdsRun(folder)) {
    throw new UsageError(
      existsSync(path) ? `${path} is not a run: it holds no ${RESULTS}.` : `There is no folder ${path}.`,
      "Name the --output-dir of an `openenv collect`.",
    );
  }
  return {
    folder,
    ...factsOf(metadata ?? {}),
    async *episodes({ environment, signal, onProgress } = {}) {
      const read = episodeReader(metadata ?? {}, environment);
      const seen = new Set<string>();
      for (const file of [RESULTS, DROPPED]) {
        const ending: Ending = {};
        for await (const [record, place] of recordsIn(join(folder, file), ending)) {
          signal?.throwIfAborted();
          const outcome = outcomeOf(record, file === DROPPED, place);
          if (seen.has(outcome.id)) continue;
          seen.add(outcome.id);
          yield read(record, outcome);
        }
        if (ending.tornAt === undefined) continue;
        onProgress?.({
          kind: "warning",
          text: `The last line of ${join(folder, file)} is unfinished, and is left out.`,
        });
      }
    },
  };
}
