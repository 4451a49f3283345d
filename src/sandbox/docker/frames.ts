import { PassThrough, type Readable } from "node:stream";

const HEADER_BYTES = 8;

export interface Frame {
  /** The first four bytes of the header. For the engine's streams the top byte is 1 (stdout) or 2 (stderr). */
  tag: number;
  payload: Buffer;
}

export function encodeFrame({ tag, payload }: Frame): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32BE(tag, 0);
  header.writeUInt32BE(payload.length, 4);
  return Buffer.concat([header, payload]);
}

/** Cuts a stream into frames: a four-byte tag, a four-byte length, and that many bytes. */
export async function* readFrames(source: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Frame> {
  let pending: Buffer = Buffer.alloc(0);
  for await (const chunk of source) {
    pending = pending.length === 0 ? chunk : Buffer.concat([pending, chunk]);
    while (pending.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + pending.readUInt32BE(4);
      if (pending.length < end) break;
      yield { tag: pending.readUInt32BE(0), payload: pending.subarray(HEADER_BYTES, end) };
      pending = pending.subarray(end);
    }
  }
}

const hasRoom = (stream: PassThrough): Promise<void> =>
  new Promise((resolve) => {
    const done = (): void => {
      stream.off("drain", done).off("close", done);
      resolve();
    };
    stream.on("drain", done).on("close", done);
  });

export interface Outputs {
  stdout: Readable;
  stderr: Readable;
  /** Settles when the source has ended, cleanly or not. */
  ended: Promise<void>;
}

/** Parts the two outputs of a container's stream, reading no faster than they are read. */
export function splitOutputs(source: Readable): Outputs {
  const [stdout, stderr] = [new PassThrough({ highWaterMark: 1 << 18 }), new PassThrough({ highWaterMark: 1 << 18 })];
  const copy = async (): Promise<void> => {
    for await (const { tag, payload } of readFrames(source)) {
      const target = tag >>> 24 === 1 ? stdout : stderr;
      if (!target.destroyed && !target.write(payload)) await hasRoom(target);
    }
  };
  const finish = (): void => {
    stdout.end();
    stderr.end();
  };
  return { stdout, stderr, ended: copy().then(finish, finish) };
}
