import { createReadStream, readFileSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { commitFiles } from "../hub/commit.js";
import { Hub, type Repo } from "../hub/hub.js";
import { allowedPlaces, findLeaks } from "../hub/leaks.js";
import { MAX_FOLDER_ENTRIES } from "../hub/limits.js";
import { type DiskFile, textFile } from "../hub/outgoing.js";
import { ensureRepo } from "../hub/repo.js";
import { checkRepoId } from "../hub/repo-id.js";
import { METADATA, RESULTS, TRACES } from "../play/stored-run/format.js";
import { temporaryFolder } from "../sandbox/temporary-folder.js";
import { OpenEnvError } from "../support/errors.js";
import { stopOn } from "../support/fault-text.js";
import { plural } from "../support/text.js";
import type { Settings } from "./settings.js";
import type { RunFolder } from "./store/run-folder.js";

export interface Dataset {
  /** Uploads the kept episodes, and returns the dataset's page. */
  push(folder: RunFolder): Promise<string>;
}

/** Names the one data file, or the Hub's viewer would read the others as episodes too. */
function cardOf(episodes: number, metadata: string): string {
  // Every line of the metadata is indented, so nothing in it can end its block.
  return `---
configs:
  - config_name: default
    data_files:
      - split: train
        path: ${RESULTS}
tags:
  - openenv
---

# OpenEnv rollouts

${plural(episodes, "episode")} from \`openenv collect\`, one on each line of \`${RESULTS}\`. \`messages\` is the transcript in
OpenAI's chat format, \`reward\` is the environment's, and \`tool_trace\` holds each action and its result.

The run's settings:

${metadata.trimEnd().replace(/^/gm, "    ")}
`;
}

function diskFile(folder: string, path: string): DiskFile {
  const source = join(folder, path);
  const { size, mtimeMs } = statSync(source);
  return { path, source, size, mtimeMs };
}

/** The Hub limits a folder, so later traces go into `traces-2` and so on. A run that grows keeps its earlier places. */
function placeOfTrace(trace: string, index: number): string {
  const number = Math.floor(index / MAX_FOLDER_ENTRIES) + 1;
  return number === 1 ? trace : trace.replace(TRACES, `${TRACES}-${number}`);
}

/** Copies the episodes into `to`, each naming the place of its trace on the Hub. All else stays byte for byte. */
async function withMovedTraces(from: string, to: string, places: Map<string, string>): Promise<DiskFile> {
  const moved = (entry: string, written: string): string => {
    const place = places.get(JSON.parse(written));
    return place ? entry.replace(written, () => JSON.stringify(place)) : entry;
  };
  async function* lines(): AsyncGenerator<string> {
    for await (const line of createInterface({ input: createReadStream(join(from, RESULTS)), crlfDelay: Infinity }))
      yield `${line.replace(/"training_trace": ?("(?:[^"\\]|\\.)*")/g, moved)}\n`;
  }
  await writeFile(join(to, RESULTS), lines());
  return diskFile(to, RESULTS);
}

/** Checks the flags and the token, and changes nothing yet. */
export async function openDataset(id: string, settings: Settings): Promise<Dataset> {
  const { signal, onProgress, commitMessage, allowSecret } = settings;
  checkRepoId(id, "--push-to-hub");
  const allowed = allowedPlaces(allowSecret);
  const hub = new Hub({ ...settings.hub, signal, onProgress });
  await hub.userName();
  const repo: Repo = { type: "dataset", name: await hub.withOwner(id) };
  return {
    async push({ path, outcomes }) {
      const kept = [...outcomes.values()].filter(({ dropped }) => !dropped);
      if (kept.length === 0) {
        throw new OpenEnvError(`No episode was kept, so nothing was pushed to ${repo.name}.`, {
          fix: "Run without --push-to-hub for a summary that says why.",
        });
      }
      const traces = kept.flatMap(({ trace }) => trace ?? []);
      const files = [
        ...[RESULTS, METADATA, ...traces].map((file) => diskFile(path, file)),
        textFile("README.md", cardOf(kept.length, readFileSync(join(path, METADATA), "utf8"))),
      ];
      const fix = "Remove those episodes, or for a false alarm add --allow-secret FILE:LINE.";
      const leaks = await findLeaks(files, { allowed, signal });
      stopOn(
        leaks.map((leak) => ({ ...leak, fix })),
        `The episodes are in ${path}, but nothing was pushed.`,
      );
      const { sha: parent } = await ensureRepo(hub, repo, { private: settings.private });
      const title = commitMessage || `Add ${plural(kept.length, "collected episode")}`;
      const places = new Map(traces.map((trace, index) => [trace, placeOfTrace(trace, index)]));
      await using scratch = await temporaryFolder("dataset");
      if (traces.length > MAX_FOLDER_ENTRIES) files[0] = await withMovedTraces(path, scratch.path, places);
      const placed = files.map((file) => ({ ...file, path: places.get(file.path) ?? file.path }));
      const deleteGlobs = [`${TRACES}/*.json`, `${TRACES}-[0-9]*/*.json`];
      await commitFiles(hub, { repo, parent, files: placed, title, deleteGlobs });
      return hub.pageOf(repo);
    },
  };
}
