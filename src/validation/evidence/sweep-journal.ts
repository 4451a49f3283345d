import { sourceDigest } from "../../package/files/digest.js";
import type { Row, SweepJournal } from "../../probes/sweep/sweep.js";
import { Cache } from "../../support/cache.js";
import { plural } from "../../support/text.js";
import type { CheckContext } from "../check.js";
import { builtImage } from "./built-image.js";

const SAVE_EVERY_MS = 2000;

type OpenJournal = SweepJournal & AsyncDisposable & { isFinished: boolean };

const cache = new Cache<Row[]>("sweeps");

/** The rows of an unfinished sweep of the same files and image. They are forgotten once it has finished. */
export async function openSweepJournal(context: CheckContext): Promise<OpenJournal> {
  const key = JSON.stringify([
    await builtImage(context),
    await sourceDigest(context.package, context.signal),
    context.env,
  ]);
  const stored = (context.build.noCache ? undefined : await cache.get(key)) ?? [];
  if (stored.length > 0)
    context.onProgress?.({
      kind: "note",
      text: `Going on from ${plural(stored.length, "task")} of an unfinished run.`,
    });
  const rows = [...stored];
  let saving = Promise.resolve();
  let savedAt = Date.now();
  const journal: OpenJournal = {
    rows: new Map(stored.map((row) => [row.name, row])),
    isFinished: false,
    add(row) {
      // A long list takes longer to save, and is saved less often.
      if (Date.now() - savedAt < SAVE_EVERY_MS * Math.max(1, rows.push(row) / 10_000)) return;
      savedAt = Date.now();
      saving = saving.then(() => cache.set(key, rows));
    },
    async [Symbol.asyncDispose]() {
      await saving;
      await cache.set(key, journal.isFinished ? [] : rows);
    },
  };
  return journal;
}
