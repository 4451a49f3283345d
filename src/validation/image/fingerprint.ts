import { createHash } from "node:crypto";

const ZIP_END = Buffer.from("PK\x05\x06", "latin1");
const ZIP_ENTRY = 0x02014b50;

/** A zip's names, modes and checksums, from its directory; undefined if it has none that can be read. */
function zipListing(bytes: Buffer): Buffer | undefined {
  const end = bytes.lastIndexOf(ZIP_END);
  if (end < 0 || end + 22 > bytes.length) return undefined;
  const members: string[] = [];
  let at = bytes.readUInt32LE(end + 16);
  while (at + 46 <= end && bytes.readUInt32LE(at) === ZIP_ENTRY) {
    const nameEnd = at + 46 + bytes.readUInt16LE(at + 28);
    members.push(
      `${bytes.toString("latin1", at + 46, nameEnd)} ${bytes.readUInt32LE(at + 16)} ${bytes.readUInt32LE(at + 38)}`,
    );
    at = nameEnd + bytes.readUInt16LE(at + 30) + bytes.readUInt16LE(at + 32);
  }
  return at === end ? Buffer.from(members.sort().join("\n")) : undefined;
}

const TIME_STAMPED: [path: RegExp, strip: (bytes: Buffer) => Buffer | undefined][] = [
  [/(?<!\/__pycache__\/[^/]+)\.pyc$/, (bytes) => bytes.subarray(16)],
  [/^\/etc\/shadow-?$/, (bytes) => Buffer.from(bytes.toString("latin1").replace(/^([^:\n]*:[^:\n]*:)\d*/gm, "$1"))],
  [/\.(?:zip|whl|jar|egg|npz)$/, zipListing],
  [/\.gz$/, (bytes) => Buffer.concat([bytes.subarray(0, 4), bytes.subarray(8)])],
];

/** Whether a file's format holds a time stamp that `withoutTimeStamps` takes out. */
export const holdsTimeStamps = (path: string): boolean => TIME_STAMPED.some(([pattern]) => pattern.test(path));

export const withoutTimeStamps = (path: string, bytes: Buffer): Buffer =>
  TIME_STAMPED.find(([pattern]) => pattern.test(path))?.[1](bytes) ?? bytes;

/** A short digest, fed piece by piece. */
export function fingerprint(): { add(bytes: Uint8Array | string): void; finish(): string } {
  const hash = createHash("sha256");
  return { add: (bytes) => void hash.update(bytes), finish: () => hash.digest().toString("hex", 0, 16) };
}

export function fingerprintOf(content: Uint8Array | string): string {
  const digest = fingerprint();
  digest.add(content);
  return digest.finish();
}
