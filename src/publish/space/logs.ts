import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { Hub } from "../../hub/hub.js";
import { fetchViaProxy } from "../../hub/proxy.js";
import { truncate } from "../../support/text.js";

const KEPT_LINES = 25;
const MAX_LINE_LENGTH = 500;
/** The Hub keeps a log's stream open after its last line. */
const QUIET_MS = 700;
const FIRST_LINE_MS = 5000;
const MAX_DRAIN_MS = 15_000;

function textOfEvent(line: string): string | undefined {
  try {
    const text: unknown = line.startsWith("data:") ? JSON.parse(line.slice(5)).data : undefined;
    return typeof text === "string" ? text : undefined;
  } catch {
    return undefined;
  }
}

/** A Space's build or run log. Losing it is never a reason to fail: the stage says how things stand. */
export class SpaceLog {
  /** The last lines, redacted. */
  readonly tail: string[] = [];
  private events = 0;
  private reading: { stop: AbortController; done: Promise<void> } | undefined;
  private onEvent: (() => void) | undefined;

  constructor(
    private readonly hub: Hub,
    private readonly path: string,
    private readonly onLine?: (line: string) => void,
  ) {}

  /** Starts to read, unless it is reading already. */
  follow(): void {
    if (this.reading) return;
    const stop = new AbortController();
    const done = this.read(AbortSignal.any([stop.signal, this.hub.work.signal ?? stop.signal]))
      .catch(() => {})
      .finally(() => {
        this.reading = undefined;
      });
    this.reading = { stop, done };
  }

  /** Reads what there is to read, and returns the end of it. */
  async drain(): Promise<string> {
    this.follow();
    const stop = (): void => this.stop();
    const limit = setTimeout(stop, MAX_DRAIN_MS);
    let quiet = setTimeout(stop, this.events > 0 ? QUIET_MS : FIRST_LINE_MS);
    this.onEvent = () => {
      clearTimeout(quiet);
      quiet = setTimeout(stop, QUIET_MS);
    };
    await this.reading?.done;
    clearTimeout(limit);
    clearTimeout(quiet);
    return this.tail.join("\n");
  }

  stop(): void {
    this.reading?.stop.abort();
  }

  private async read(signal: AbortSignal): Promise<void> {
    const { endpoint, token } = this.hub;
    const response = await fetchViaProxy(endpoint + this.path, {
      headers: { authorization: `Bearer ${token.value}` },
      signal,
    });
    if (!response.ok || !response.body) return await response.body?.cancel();
    let index = 0;
    for await (const line of createInterface({ input: Readable.fromWeb(response.body) })) {
      const text = textOfEvent(line);
      if (text === undefined) continue;
      this.onEvent?.();
      // Each connection replays the log from its start.
      if (++index <= this.events) continue;
      this.events = index;
      for (const piece of this.hub
        .redact(text)
        .split("\n")
        .filter((piece) => piece.trim())) {
        const shown = truncate(piece.trimEnd(), MAX_LINE_LENGTH);
        if (this.tail.push(shown) > KEPT_LINES) this.tail.shift();
        this.onLine?.(shown);
      }
    }
  }
}
