import { appendFileSync, createReadStream, existsSync, truncateSync } from "node:fs";
import { OpenEnvError } from "../../support/errors.js";
import type { JsonObject } from "../../support/json.js";
import { parseObject } from "../models/chat.js";

const LINE_END = 0x0a;

interface Line {
  text: string;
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
      yield { text: bytes.toString(), offset, isEnded: true };
      offset += bytes.length + 1;
      pieces = [];
      start = end + 1;
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
  }
  if (pieces.length > 0) yield { text: Buffer.concat(pieces).toString(), offset, isEnded: false };
}

/** A file of episodes, one JSON line each, that only grows. */
export class Journal {
  /** Where the last line begins, if a kill cut it short. */
  #tornAt: number | undefined;
  #lacksLineEnd = false;
  #failure: unknown;

  constructor(readonly path: string) {}

  /** Changes nothing. Any bad line but a torn last one is an error. */
  async read(onEpisode: (id: string, record: JsonObject) => void): Promise<void> {
    if (!existsSync(this.path)) return;
    let number = 0;
    let torn: OpenEnvError | undefined;
    for await (const { text, offset, isEnded } of linesOf(this.path)) {
      number++;
      // Trimming also takes a byte order mark and a carriage return.
      const line = text.trim();
      this.#lacksLineEnd = !isEnded;
      if (!line) continue;
      if (torn) throw torn;
      const record = parseObject(line);
      if (typeof record?.episode_id === "string") {
        onEpisode(record.episode_id, record);
        continue;
      }
      const isWide = number === 1 && /^.{0,2}(\{\0|\0\{)/.test(line);
      torn = isWide
        ? new OpenEnvError(`${this.path} is saved as UTF-16.`, { fix: "Save it as UTF-8." })
        : new OpenEnvError(`${this.path}:${number} is not an episode: a JSON object with an episode_id.`, {
            fix: "Mend or remove that line, or start again with --no-resume.",
          });
      // After a power cut, a file can end in zeros.
      if (isWide || record || !/^[{\0]/.test(line)) throw torn;
      this.#tornAt = offset;
    }
  }

  /** Makes the file end with a whole line. Returns whether a torn one was cut off. */
  mend(): boolean {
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
