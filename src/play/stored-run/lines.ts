import { isUtf8 } from "node:buffer";
import { createReadStream, existsSync } from "node:fs";
import { OpenEnvError } from "../../support/errors.js";
import { type JsonObject, parseObject } from "../../support/json.js";
import { parseWireJson } from "../wire/json.js";

const LINE_END = 0x0a;
const CHUNK_BYTES = 1024 * 1024;

interface Line {
  bytes: Buffer;
  offset: number;
  isEnded: boolean;
}

/** Piece by piece, since a run's file may be larger than memory. */
async function* linesOf(path: string): AsyncGenerator<Line> {
  let pieces: Buffer[] = [];
  let offset = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_END); end >= 0; end = chunk.indexOf(LINE_END, start)) {
      const bytes = Buffer.concat([...pieces, chunk.subarray(start, end)]);
      yield { bytes, offset, isEnded: true };
      offset += bytes.length + 1;
      pieces = [];
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
  }
  if (pieces.length > 0) yield { bytes: Buffer.concat(pieces), offset, isEnded: false };
}

/** Whether this begins a JSON object on one line, and never closes it. */
function isUnfinished(line: string): boolean {
  let depth = 0;
  let isInText = false;
  for (let at = 0; at < line.length; at++) {
    const character = line[at];
    if (character === "\r") return false;
    if (character === "\\") at++;
    else if (character === '"') isInText = !isInText;
    else if (!isInText && character === "{") depth++;
    else if (!isInText && character === "}") depth--;
    if (depth === 0) return false;
  }
  return true;
}

/** Whether a write that stopped half way can have left this. After a power cut, a file can end in zeros. */
function isTorn(line: string): boolean {
  const zeros = line.indexOf("\0");
  if (zeros < 0) return isUnfinished(line);
  const written = line.slice(0, zeros);
  return !/[^\0]/.test(line.slice(zeros)) && (isUnfinished(written) || parseObject(written) !== undefined);
}

/** How a file ends, where that is not with a whole line. */
export interface Ending {
  /** Where the last line begins, if a kill cut it short. */
  tornAt?: number;
  lacksLineEnd?: boolean;
}

/** The episodes of a file, if there is one. Any bad line but a torn last one is an error. It fills in `ending`. */
export async function* recordsIn(path: string, ending: Ending = {}): AsyncGenerator<[JsonObject, place: string]> {
  if (!existsSync(path)) return;
  let number = 0;
  for await (const { bytes, offset, isEnded } of linesOf(path)) {
    const place = `${path}:${++number}`;
    // Trimming also takes a byte order mark and a carriage return.
    const line = bytes.toString().trim();
    ending.lacksLineEnd = !isEnded;
    if (!line) continue;
    // The reference writes JSON as Python does, where an observation may hold a bare `NaN` or `Infinity`.
    const record = isUtf8(bytes) ? (parseObject(line) ?? parseObject(line, parseWireJson)) : undefined;
    if (typeof record?.episode_id === "string") yield [record, place];
    else if (!isEnded && isTorn(line)) ending.tornAt = offset;
    else {
      throw new OpenEnvError(`${place} is not an episode.`, {
        fix: "Each line must be a JSON object with an episode_id, in UTF-8. Fix or remove that line.",
      });
    }
  }
}
