import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LONGEST_TIMER_MS } from "../../runtime/values.js";
import type { CommandOptions, RunningCommand, Sandbox } from "../../sandbox/provider.js";
import { markCommand } from "../../sandbox/remote/kill-marked.js";

const MAX_UNREAD_LENGTH = 65_536;
const KILL_TIMEOUT_MS = 60_000;

// The line comes in a variable, or its own `pkill -f` would match these shells. Its end is told by a marker, and `cat`
// outlives it, so that what it leaves in the background neither holds the step up nor loses its output.
const RUN_LINE = `{
  "$(command -v bash || echo sh)" -c '_line=$OPENENV_LINE; unset OPENENV_LINE; eval "$_line"' 2>&1
  echo "$0:$?"
} | cat`;

/** One command line of the agent's, with both its outputs as one. */
export class ShellSession {
  /** Undefined while it runs; null if it was killed or lost. */
  exitCode: number | null | undefined;
  readonly #ended: Promise<void>;
  #unread = "";
  #dropped = 0;

  private constructor(
    private readonly running: RunningCommand,
    marker: string,
    private readonly killAll: () => Promise<unknown>,
  ) {
    const ending = new RegExp(`${marker}:(\\d+)\n`);
    this.#ended = new Promise((resolve) => {
      const end = (code: number | null): void => {
        if (this.exitCode === undefined) this.exitCode = code;
        resolve();
      };
      const add = (text: string): void => {
        const all = (this.#unread + text).replace(ending, (_, code) => {
          end(Number(code));
          return "";
        });
        this.#unread = all.slice(-MAX_UNREAD_LENGTH);
        this.#dropped += all.length - this.#unread.length;
      };
      running.stderr.setEncoding("utf8").on("data", add);
      running.stdout
        .setEncoding("utf8")
        .on("data", add)
        .on("close", () => end(null));
    });
  }

  static async start(sandbox: Sandbox, line: string, options: CommandOptions): Promise<ShellSession> {
    const [marker, mark] = [randomUUID(), markCommand("OPENENV_SESSION_ID")];
    const env = { ...mark.env, OPENENV_LINE: line };
    const running = await sandbox.spawn(["sh", "-c", RUN_LINE, marker], { ...options, env });
    const killAll = () => sandbox.exec(mark.kill, { user: options.user, timeoutMs: KILL_TIMEOUT_MS });
    return new ShellSession(running, marker, killAll);
  }

  /** What it has printed since the last read; the end of that, if it is long. */
  read(): string {
    // Cutting may have split a character in two.
    const text = this.#unread.replace(/^[\udc00-\udfff]/, "");
    const output = this.#dropped > 0 ? `[${this.#dropped} earlier characters are left out]\n${text}` : text;
    [this.#unread, this.#dropped] = ["", 0];
    return output;
  }

  write(text: string): void {
    this.running.stdin.write(text);
  }

  endInput(): void {
    this.running.stdin.end();
  }

  /** Returns when it ends or the time is up. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    const over = new AbortController();
    const timer = sleep(Math.min(ms, LONGEST_TIMER_MS), undefined, { signal: AbortSignal.any([signal, over.signal]) });
    await Promise.race([this.#ended, timer]).finally(() => over.abort());
  }

  /** Ends it, and all that it started. */
  async kill(): Promise<void> {
    if (this.exitCode === undefined) this.exitCode = null;
    await this.killAll();
  }
}
