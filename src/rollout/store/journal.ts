import { isUtf8 } from "node:buffer";
import { appendFileSync, createReadStream, existsSync, truncateSync } from "node:fs";
import { parseWireJson } from "../../play/wire/json.js";
import { messageOf, OpenEnvError } from "../../support/errors.js";
import { type JsonObject, parseObject } from "../../support/json.js";

const LINE_END = 0x0a;

interface Line {
  bytes: Buffer;
  offset: number;
  isEnded: boolean;
}

/** Piece by piece, since a run's file may be larger than memory. */
async function* linesOf(path: string): AsyncGenerator<Line> {
  let pieces: Buffer[] = [];
  let offset = 0;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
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

/** Why a line is no episode, and what to do about it. */
function faultOf(bytes: Buffer, line: string): [cause: string, fix: string] {
  if (/^.{0,2}(\{\0|\0\{)/.test(line)) return ["it is saved as UTF-16", "Save the file as UTF-8"];
  if (!isUtf8(bytes))
    return ["it is not UTF-8, and may have been saved in a Windows code page", "Save the file as UTF-8"];
  if (/\}\s*\r\s*\{/.test(line)) return ["its lines end in a bare carriage return", "Save the file with LF line ends"];
  if (line === "{" || line.startsWith("[")) return ["the file is not JSON Lines", "Put each episode on one line"];
  try {
    JSON.parse(line);
    return ["it is not a JSON object with an episode_id", "Fix or remove that line"];
  } catch (error) {
    return [`it is not valid JSON (${messageOf(error)})`, "Fix or remove that line"];
  }
}

/** A file of episodes, one JSON line each, that only grows. */
export class Journal {
  /** Where the last line begins, if a kill cut it short. */
  #tornAt: number | undefined;
  #lacksLineEnd = false;
  #failure: unknown;

  constructor(readonly path: string) {}

  /** Changes nothing. Any bad line but a torn last one is an error. */
  async read(onEpisode: (id: string, record: JsonObject, place: string) => void): Promise<void> {
    if (!existsSync(this.path)) return;
    let number = 0;
    for await (const { bytes, offset, isEnded } of linesOf(this.path)) {
      const place = `${this.path}:${++number}`;
      // Trimming also takes a byte order mark and a carriage return.
      const line = bytes.toString().trim();
      this.#lacksLineEnd = !isEnded;
      if (!line) continue;
      // The reference writes JSON as Python does, where an observation may hold a bare `NaN` or `Infinity`.
      const record = isUtf8(bytes) ? (parseObject(line) ?? parseObject(line, parseWireJson)) : undefined;
      if (typeof record?.episode_id === "string") onEpisode(record.episode_id, record, place);
      else if (!isEnded && isTorn(line)) this.#tornAt = offset;
      else {
        const [cause, fix] = faultOf(bytes, line);
        throw new OpenEnvError(`${place} is not an episode: ${cause}.`, {
          fix: `${fix}, or start again with --no-resume.`,
        });
      }
    }
  }

  /** Makes the file end with a whole line. Returns whether a torn one was cut off. */
  fix(): boolean {
    if (!existsSync(this.path)) return false;
    if (this.#tornAt !== undefined) truncateSync(this.path, this.#tornAt);
    else if (this.#lacksLineEnd) appendFileSync(this.path, "\n");
    return this.#tornAt !== undefined;
  }

  /** Synchronous, so that lines never interleave. After a failed write none follows, or its torn line would not be last. */
  append(line: string): void {
    if (this.#failure) throw this.#failure;
    try {
      appendFileSync(this.path, `${line}\n`);
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }
}
