import { posix } from "node:path";
import { pipeline, Readable, type Transform } from "node:stream";
import { text } from "node:stream/consumers";
import zlib from "node:zlib";
import { type Layer, readLayer, UnreadableImage } from "./layer.js";
import { forEachEntry } from "./tar-entries.js";

const MAX_DOCUMENT_BYTES = 8 * 1024 * 1024;
const TAR_BLOCK = 512;

export interface SavedImage {
  /** Lowest first. A name stands for the layer's content: the same name in another archive is the same layer. */
  layers: { name: string; layer: Layer }[];
  /** For each step of the image's history, oldest first, whether it made a layer. */
  madeLayer: boolean[];
}

/** The first bytes of a stream, and the stream with them put back. */
async function peek(source: AsyncIterable<Buffer>): Promise<[Buffer, AsyncIterable<Buffer>]> {
  const iterator = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < TAR_BLOCK) {
    const { done, value } = await iterator.next();
    if (done) break;
    start = Buffer.concat([start, value]);
  }
  async function* whole(): AsyncGenerator<Buffer> {
    yield start;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [start, whole()];
}

/** A blob as a plain tar stream; undefined if it is no layer that can be read. */
function asTar(start: Buffer, blob: AsyncIterable<Buffer>): AsyncIterable<Buffer> | undefined {
  const through = (decoder: Transform): Transform => pipeline(Readable.from(blob), decoder, () => {});
  const magic = start.toString("hex", 0, 4);
  if (start.toString("latin1", 257, 262) === "ustar" || /^0*$/.test(magic)) return blob;
  if (magic.startsWith("1f8b")) return through(zlib.createGunzip({ chunkSize: 256 * 1024 }));
  // Node reads zstd from 22.15 on.
  const { createZstdDecompress } = zlib as { createZstdDecompress?: () => Transform };
  return magic === "28b52ffd" && createZstdDecompress ? through(createZstdDecompress()) : undefined;
}

/**
 * Reads the output of `docker save`, in the old or the OCI layout, in one pass.
 * A layer that `recall` knows by its name is passed over.
 */
export async function readSavedImage(
  source: AsyncIterable<Uint8Array>,
  recall: (name: string) => Promise<Layer | undefined> = async () => undefined,
): Promise<SavedImage> {
  const layers = new Map<string, Layer>();
  const documents = new Map<string, string>();
  const links = new Map<string, string>();
  await forEachEntry(source, async (entry) => {
    const { type, size = 0, linkname } = entry.header;
    const name = posix.normalize(entry.header.name);
    if (type === "symlink") links.set(name, posix.join(posix.dirname(name), linkname ?? ""));
    const known = type === "file" ? await recall(name) : undefined;
    if (known) layers.set(name, known);
    if (type !== "file" || known) return void entry.resume();
    const [start, blob] = await peek(entry);
    const tar = asTar(start, blob);
    if (tar) layers.set(name, await readLayer(tar));
    else if (size <= MAX_DOCUMENT_BYTES) documents.set(name, await text(blob));
    else for await (const _ of blob);
  });

  const parsed = (name: string): unknown => JSON.parse(documents.get(name) ?? "null");
  const [manifest] = (parsed("manifest.json") ?? []) as { Config: string; Layers: string[] | null }[];
  if (!manifest) throw new UnreadableImage("The engine's export of the image has no manifest.");
  const { history = [] } = (parsed(manifest.Config) ?? {}) as { history?: { empty_layer?: boolean }[] };
  return {
    madeLayer: history.map((step) => !step.empty_layer),
    layers: (manifest.Layers ?? []).map((listed) => {
      const name = links.get(listed) ?? listed;
      const layer = layers.get(name);
      if (layer) return { name, layer };
      throw new UnreadableImage(`The image's layer ${listed} is in a format that cannot be read here.`, {
        fix: "Layers compressed with zstd need Node 22.15 or later.",
      });
    }),
  };
}
