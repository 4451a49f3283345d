import { once } from "node:events";
import { resolve } from "node:path";
import { watchSources } from "../../serve/watch.js";
import { messageOf } from "../../support/errors.js";
import type { Io } from "../shared/io.js";

/** Runs `work` now and after each edit of the folder, until it is interrupted. An edit calls off the run under way. */
export async function onEachEdit(folder: string, io: Io, work: (io: Io) => Promise<void>): Promise<void> {
  let edit = new AbortController();
  const warn = (error: unknown): void => io.onProgress({ kind: "warning", text: messageOf(error) });
  await using _ = await watchSources(resolve(folder), (file) => edit.abort(file), warn, /./);
  while (!io.signal.aborted) {
    edit = new AbortController();
    const signal = AbortSignal.any([io.signal, edit.signal]);
    const print = (text: string): void => (signal.aborted ? undefined : io.print(text));
    await work({ ...io, signal, print, setExitCode: () => {} }).catch((error) => {
      if (!signal.aborted) throw error;
    });
    if (!signal.aborted) {
      io.onProgress({ kind: "note", text: "Waiting for an edit. Ctrl+C stops." });
      await once(signal, "abort");
    }
    if (!io.signal.aborted) io.onProgress({ kind: "note", text: `${edit.signal.reason} changed.` });
  }
}
