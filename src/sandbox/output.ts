import { finished } from "node:stream/promises";
import { LONGEST_TIMER_MS } from "../runtime/values.js";
import type { ExecOptions, ExecResult, RunningCommand } from "./provider.js";

const DEFAULT_OUTPUT_BYTES = 1024 * 1024;

/** The end of a stream, in bounded memory. */
export class Tail {
  #chunks: Buffer[] = [];
  #bytes = 0;

  constructor(private readonly limit = DEFAULT_OUTPUT_BYTES) {}

  readonly add = (chunk: Buffer): void => {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes <= 2 * this.limit) return;
    this.#chunks = [this.#end()];
    this.#bytes = this.limit;
  };

  #end(): Buffer {
    return Buffer.concat(this.#chunks).subarray(Math.max(this.#bytes - this.limit, 0));
  }

  toString(): string {
    return this.#end().toString();
  }
}

/** Feeds a command its input and gathers its output. `kill` ends it when the time is up or the caller cancels. */
export async function runToEnd(
  command: RunningCommand,
  kill: () => Promise<void>,
  { input, timeoutMs, maxOutputBytes, signal }: ExecOptions,
): Promise<ExecResult> {
  const [stdout, stderr] = [new Tail(maxOutputBytes), new Tail(maxOutputBytes)];
  command.stdout.on("data", stdout.add);
  command.stderr.on("data", stderr.add);
  command.stdin.end(input);
  const drained = Promise.allSettled([finished(command.stdout), finished(command.stderr)]);

  let giveUp = (): void => {};
  const givenUp = new Promise<"given up">((resolve) => {
    giveUp = () => resolve("given up");
  });
  const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, Math.min(timeoutMs, LONGEST_TIMER_MS));
  signal?.addEventListener("abort", giveUp);
  if (signal?.aborted) giveUp();
  try {
    const ending = await Promise.race([drained.then(() => command.exited), givenUp]);
    if (ending === "given up") await kill();
    signal?.throwIfAborted();
    return { exitCode: ending === "given up" ? null : ending, stdout: String(stdout), stderr: String(stderr) };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}
