import { pipeline } from "node:stream/promises";

export interface TarEntry extends AsyncIterable<Buffer> {
  header: { name: string; type?: string | null; mode?: number; size?: number; linkname?: string | null };
  resume(): unknown;
}

/** Hands each entry of a tar stream to `visit`, which reads it to its end or resumes it. */
export async function forEachEntry(
  source: AsyncIterable<Uint8Array>,
  visit: (entry: TarEntry) => Promise<void>,
): Promise<void> {
  const { extract } = await import("tar-stream");
  const entries = extract();
  entries.on("entry", (_header, entry, next) => {
    // The same error ends the pipeline.
    entry.on("error", () => {});
    visit(entry as TarEntry).then(() => next(), next);
  });
  await pipeline(source, entries);
}
