import { UsageError } from "../support/errors.js";
import type { Finding } from "../support/finding.js";
import { ALLOW_MARK, findSecrets, type SecretSighting } from "../support/secrets.js";
import { type OutgoingFile, readChunks } from "./outgoing.js";

/** A secret that lies across two chunks is seen whole in the second. */
const OVERLAP = 8192;
/** Shorter values, such as `postgres`, turn up in files by chance. */
const MIN_KNOWN_LENGTH = 12;
/** How UTF-16 begins, in hexadecimal: with a byte order mark, or with a NUL beside each character. */
const WIDE_START = /^(?:fffe|feff|(?!00)..00(?!00)..00|00(?!00)..00(?!00)..)/;

export const LEAK_FIX = `Take the secret out, or leave the file out: with .gitignore or --exclude, or for an image with .dockerignore. For a false alarm, add --allow-secret FILE:LINE, or write ${ALLOW_MARK} on that line.`;

export interface LeakOptions {
  /** From `allowedPlaces`. */
  allowed: ReadonlySet<string>;
  /** The values of this push's own secrets, by name, whatever they look like. */
  known?: Record<string, string> | undefined;
  signal?: AbortSignal | undefined;
}

function countLineEnds(text: string, end: number, start = 0): number {
  let count = 0;
  for (let at = text.indexOf("\n", start); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function knownIn(text: string, known: [string, string][]): SecretSighting[] {
  return known.flatMap(([name, value]) => {
    const sightings: SecretSighting[] = [];
    for (let line = 1, from = 0, at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
      line += countLineEnds(text, at, from);
      from = at;
      sightings.push({ kind: `the value of the secret ${name}`, line });
    }
    return sightings;
  });
}

/** The kind of secret on each line that has one. Binary files are read too: databases and pickles hold tokens. */
async function scan(file: OutgoingFile, known: [string, string][], signal?: AbortSignal): Promise<Map<number, string>> {
  const kinds = new Map<number, string>();
  let isWide: boolean | undefined;
  let text = "";
  let linesBefore = 0;
  const take = (chunk: Buffer): void => {
    const overlapStart = Math.max(text.length - OVERLAP, 0);
    const dropped = text.indexOf("\n", overlapStart) + 1 || overlapStart;
    const kept = text.length - dropped < OVERLAP / 2 ? overlapStart : dropped;
    linesBefore += countLineEnds(text, kept);
    // Tokens are ASCII, so any one-byte reading finds them, once the NULs of UTF-16 are gone.
    isWide ??= WIDE_START.test(chunk.toString("hex", 0, 4));
    text = text.slice(kept) + (isWide ? chunk.toString("latin1").replace(/\0+/g, "") : chunk.toString("latin1"));
    for (const { kind, line } of [...knownIn(text, known), ...findSecrets(text)]) kinds.set(linesBefore + line, kind);
  };
  await readChunks(file, take, signal);
  return kinds;
}

function checkPlace(place: string): string {
  if (/.:\d+$/.test(place)) return place.replaceAll("\\", "/").replace(/^\.\//, "");
  throw new UsageError("--allow-secret takes one line of one file.", "Write it as FILE:LINE, as the refusal shows it.");
}

/** The places to pass over, from the `FILE:LINE` values of `--allow-secret`. */
export const allowedPlaces = (places: string[] = []): Set<string> => new Set(places.map(checkPlace));

/** The tokens and private keys in files that are about to go, by place. */
export async function findLeaks(
  files: OutgoingFile[],
  { allowed, known = {}, signal }: LeakOptions,
): Promise<Finding[]> {
  // Files are read a byte to a character, so a value is also sought as the bytes of its UTF-8.
  const values = Object.entries(known)
    .filter(([, value]) => value.length >= MIN_KNOWN_LENGTH)
    .flatMap(([name, value]) =>
      [...new Set([value, Buffer.from(value).toString("latin1")])].map((form): [string, string] => [name, form]),
    );
  const findings: Finding[] = [];
  for (const file of files) {
    for (const [line, kind] of await scan(file, values, signal)) {
      if (!allowed.has(`${file.path}:${line}`))
        findings.push({ at: { file: file.path, line }, message: `holds ${kind}`, fix: LEAK_FIX });
    }
  }
  return findings;
}
