import { UnreadableFile } from "../../package/files.js";
import { isServed } from "../../package/manifest.js";
import { readPackage } from "../../package/read.js";
import { runtimeCopyUpdates } from "../../package/runtime-copy.js";
import { sourceFiles } from "../../package/tree.js";
import type { Finding } from "../../support/finding.js";
import { loadPolicy } from "../policy.js";
import { redact } from "../redaction.js";
import { type RunOptions, startRun } from "../run-context.js";
import { mendCard } from "./card.js";
import { mendDeclaration, withoutPlan } from "./declaration.js";
import { pinImages } from "./digests.js";
import { type Change, Draft } from "./draft.js";
import { mendIgnoreFiles } from "./ignore-files.js";
import { mendLabels } from "./labels.js";

export type FixOptions = RunOptions;

export interface Proposal {
  /** The package's folder. */
  root: string;
  changes: Change[];
  /** What could not be mended, and what is left to the author. */
  notes: Finding[];
}

/**
 * Works out what would bring the package in a folder closer to passing, and writes nothing. Where the declaration or the
 * plan is missing, this builds and plays the server. Throws `UsageError` if the folder is no package.
 */
export async function proposeFixes(target: string, options: FixOptions = {}): Promise<Proposal> {
  const source = await readPackage(target);
  const { root } = source;
  // What validation refuses to run, such as a package with a link out of it, is not run here either.
  sourceFiles(root);
  const draft = new Draft(root);
  const { context, cleanUp } = startRun(withoutPlan(source), loadPolicy("v2"), options);
  const buildArgs = options.build?.buildArgs;
  const served = isServed(source.manifest) && source.signature === "openenv.yaml";
  const mends = [
    () => served && mendDeclaration(source, context, draft),
    () => pinImages(context, draft),
    () => mendLabels(source, draft, buildArgs),
    () => served && mendCard(source, draft, buildArgs),
    () => mendIgnoreFiles(source, draft, buildArgs),
    () => {
      for (const [path, text] of runtimeCopyUpdates(root)) draft.write(path, text, "refresh the copy of the runtime");
    },
  ];
  try {
    for (const mend of mends) {
      options.signal?.throwIfAborted();
      try {
        await mend();
      } catch (error) {
        if (!(error instanceof UnreadableFile)) throw error;
        draft.notes.push(error.finding);
      }
    }
  } finally {
    draft.notes.push(...(await cleanUp()).failures.map((message) => ({ message })));
  }
  const notes = new Map(draft.notes.map((note) => [JSON.stringify(note), note]));
  return { root, changes: draft.changes(), notes: redact([...notes.values()]) };
}
