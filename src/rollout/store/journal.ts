import { appendFileSync, truncateSync } from "node:fs";
import { type Ending, recordsIn } from "../../play/stored-run/lines.js";
import { naming } from "../../support/files.js";

/** A file of episodes, one JSON line each, that only grows. */
export class Journal {
  readonly #ending: Ending = {};
  #failure: unknown;

  constructor(readonly path: string) {}

  read(): ReturnType<typeof recordsIn> {
    return recordsIn(this.path, this.#ending);
  }

  /** Makes the file that was read end with a whole line. Returns whether a torn one was cut off. */
  repair(): boolean {
    const { tornAt, lacksLineEnd } = this.#ending;
    if (tornAt !== undefined) truncateSync(this.path, tornAt);
    else if (lacksLineEnd) appendFileSync(this.path, "\n");
    return tornAt !== undefined;
  }

  /** Synchronous, so that lines never interleave. After a failed write none follows, or its torn line would not be last. */
  append(line: string): void {
    if (this.#failure) throw this.#failure;
    try {
      appendFileSync(this.path, `${line}\n`);
    } catch (error) {
      this.#failure = error;
      naming(this.path)(error);
    }
  }
}
