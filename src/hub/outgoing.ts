import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { changedMeanwhile } from "../package/files/context.js";

export interface DiskFile {
  path: string;
  source: string;
  size: number;
  /** With it, a file that changes after it was listed, and so after it was checked, is refused. */
  mtimeMs?: number | undefined;
  mode?: number | undefined;
}

export interface MemoryFile {
  path: string;
  content: Buffer;
  size: number;
}

/** A file on its way out. `path` is its place at the destination, with `/`. */
export type OutgoingFile = DiskFile | MemoryFile;

const CHUNK_BYTES = 256 * 1024;

export function textFile(path: string, text: string): MemoryFile {
  const content = Buffer.from(text);
  return { path, content, size: content.length };
}

export const totalBytes = (files: { size: number }[]): number => files.reduce((sum, { size }) => sum + size, 0);

/** Reads at once, so that thousands of files never hold thousands of descriptors. */
function readRange(file: OutgoingFile, start: number, end: number): Buffer {
  if ("content" in file) return file.content.subarray(start, end);
  const descriptor = openSync(file.source, "r");
  try {
    const bytes = Buffer.allocUnsafe(end - start);
    const count = readSync(descriptor, bytes, 0, bytes.length, start);
    const isSame = file.mtimeMs === undefined || fstatSync(descriptor).mtimeMs === file.mtimeMs;
    if (count < bytes.length || !isSame) throw changedMeanwhile(file.path);
    return bytes;
  } finally {
    closeSync(descriptor);
  }
}

/** Hands over a file piece by piece, so that memory does not grow with its size. */
export async function readChunks(
  file: OutgoingFile,
  take: (chunk: Buffer) => void,
  signal: AbortSignal | undefined,
): Promise<void> {
  for (let start = 0; start < file.size; start += CHUNK_BYTES) {
    if (start > 0) await nextTurn(undefined, { signal });
    take(readRange(file, start, Math.min(start + CHUNK_BYTES, file.size)));
  }
}

/** A file as the Hub client takes it. Node's own file blobs read ahead without bound, or stop at 4 GiB. */
export class FileBlob extends Blob {
  constructor(
    private readonly file: OutgoingFile,
    private readonly start = 0,
    private readonly end = file.size,
  ) {
    super([]);
  }

  // @ts-expect-error Blob's `size` is an accessor, though its type says a field
  override get size(): number {
    return this.end - this.start;
  }

  override slice(start = 0, end = this.size): FileBlob {
    return new FileBlob(this.file, this.start + start, Math.min(this.start + end, this.end));
  }

  override async arrayBuffer(): Promise<ArrayBuffer> {
    return new Uint8Array(readRange(this.file, this.start, this.end)).buffer;
  }

  override async text(): Promise<string> {
    return readRange(this.file, this.start, this.end).toString();
  }

  override stream(): ReturnType<Blob["stream"]> {
    let position = this.start;
    return new ReadableStream({
      pull: async (controller) => {
        if (position >= this.end) return controller.close();
        await nextTurn();
        const end = Math.min(position + CHUNK_BYTES, this.end);
        controller.enqueue(readRange(this.file, position, end));
        position = end;
      },
    });
  }
}
