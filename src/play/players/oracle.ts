import { setTimeout as sleep } from "node:timers/promises";
import type { Package } from "../../package/package.js";
import { Tail } from "../../sandbox/output.js";
import type { RunningCommand, Sandbox, SandboxFile } from "../../sandbox/provider.js";
import { Slots } from "../../support/async.js";
import { PackageFault } from "../../support/faults.js";
import type { JsonObject } from "../../support/json.js";
import { parseObject, showValue } from "../../support/json.js";
import { loadAwareTimeout } from "../../support/load.js";
import { formatBytes, lastLines } from "../../support/text.js";
import type { Episode, Player } from "../episode.js";
import type { Start } from "../tasks.js";
import { oracleFiles } from "./oracle-files.js";

const MAX_LINE_LENGTH = 1024 * 1024;
const MAX_OUTPUT_LENGTH = 32 * 1024 * 1024;
const MAX_STEPS = 10_000;
const MADE_UP = { leastMs: 3000, slower: 5 };
const EXIT_WAIT_MS = 2000;
const PROTOCOL =
  "Read one JSON line per result from stdin, and answer each with one line: the action, as a JSON object.";

/** The oracle's own fault, as opposed to the server's. */
export class OracleFault extends PackageFault {}

async function* linesOf(output: AsyncIterable<string>): AsyncGenerator<string> {
  let pending = "";
  for await (const chunk of output) {
    const lines = (pending + chunk).split("\n");
    pending = lines.pop() ?? "";
    yield* lines.filter((line) => line.trim());
    if (pending.length > MAX_LINE_LENGTH) break;
  }
  if (pending.trim()) yield pending;
}

/** One running copy of the script. */
class Script {
  isUsed = false;
  isBroken = false;
  readonly #lines: AsyncGenerator<string>;
  readonly #log = new Tail(8192);
  #written = 0;

  constructor(
    private readonly command: RunningCommand,
    private readonly options: OracleOptions,
    private readonly stopping: AbortController,
  ) {
    command.stderr.on("data", this.#log.add);
    // A script that has exited is reported by the end of its output.
    command.stdin.on("error", () => {});
    this.#lines = linesOf(command.stdout.setEncoding("utf8"));
  }

  #fault(message: string, fix: string): OracleFault {
    this.isBroken = true;
    const at = { file: this.options.location };
    return new OracleFault(`The oracle ${message}.`, { at, fix, log: lastLines(String(this.#log), 20) });
  }

  /** Undefined if the time ran out, and null at the end of its output. */
  #nextLine(timeoutMs: number): Promise<string | null | undefined> {
    return new Promise((resolve) => {
      const cancel = loadAwareTimeout(timeoutMs, () => resolve(undefined));
      this.#lines
        .next()
        .then(
          ({ done, value }) => resolve(done ? null : value),
          () => resolve(null),
        )
        .finally(cancel);
    });
  }

  async act({ start, actions: { length: step }, results }: Episode, timeoutMs: number): Promise<JsonObject> {
    if (step >= MAX_STEPS)
      throw this.#fault(`had not finished after ${MAX_STEPS} steps`, "Let the episode reach `done`.");
    if (step === 0) this.#written = 0;
    this.isUsed = true;
    const { observation, reward = null, done } = results.at(-1) ?? {};
    const reset = step === 0 ? { ...start.options, seed: start.seed } : undefined;
    this.command.stdin.write(`${JSON.stringify({ observation, reward, done, reset })}\n`);
    const line = await this.#nextLine(timeoutMs);
    if (line === undefined) {
      this.stopping.abort();
      const fix = `${PROTOCOL} Flush stdout after each, and do not wait for the end of stdin.`;
      throw this.#fault(`gave no action for step ${step + 1} within ${timeoutMs / 1000} s`, fix);
    }
    if (line === null) {
      const code = await Promise.race([this.command.exited, sleep(EXIT_WAIT_MS, null, { ref: false })]);
      const fix =
        code === 126 || code === 127
          ? "Name a program that the image has in its #! line."
          : `${PROTOCOL} Continue until the episode is done.`;
      throw this.#fault(
        `${code === null ? "closed its output" : `exited with code ${code}`} before step ${step + 1}`,
        fix,
      );
    }
    if (line.length > MAX_LINE_LENGTH)
      throw this.#fault(`wrote a line of over ${formatBytes(MAX_LINE_LENGTH)}`, PROTOCOL);
    this.#written += line.length;
    if (this.#written > MAX_OUTPUT_LENGTH)
      throw this.#fault(`wrote over ${formatBytes(MAX_OUTPUT_LENGTH)} of actions`, "Play a shorter episode.");
    const action = parseObject(line);
    if (action) return action;
    throw this.#fault(`wrote ${showValue(line)}, which is not an action`, `${PROTOCOL} Print anything else to stderr.`);
  }

  end(): void {
    this.command.stdin.end();
  }
}

/** Something that knows how to win. */
export interface Oracle {
  /** Whether another episode costs no more than its steps. */
  readonly isCheap: boolean;
  /** Lends a player for one episode. It throws `OracleFault` if the oracle breaks. A made-up task may have no solution, so it gets less time. */
  withPlayer<T>(start: Start, work: (player: Player) => Promise<T>, isMadeUp?: boolean): Promise<T>;
}

interface OracleOptions {
  /** The script's place in the package. */
  location: string;
  /** Its place in the sandbox. */
  path: string;
  playsMany: boolean;
  /** How many copies may run at once. */
  copies: number;
  /** For each action. */
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

/** Runs a package's script in a sandbox of its image, apart from the server whose rewards it must earn. */
function scriptOracle(sandbox: Sandbox, options: OracleOptions): Oracle {
  const { path, playsMany, copies, signal } = options;
  const slots = new Slots(copies);
  const idle: Script[] = [];
  const launch = async ({ seed }: Start): Promise<Script> => {
    const stopping = new AbortController();
    const env: Record<string, string> = playsMany ? {} : { OPENENV_SEED: String(seed) };
    const command = await sandbox.spawn([path], {
      env,
      signal: AbortSignal.any([stopping.signal, ...(signal ? [signal] : [])]),
    });
    return new Script(command, options, stopping);
  };
  let slowestMs = 0;
  return {
    isCheap: playsMany,
    async withPlayer(start, work, isMadeUp = false) {
      await slots.take(signal);
      let script: Script | undefined;
      try {
        script = idle.pop() ?? (await launch(start));
        return await work(async (episode) => {
          // An episode may be begun again.
          if (!script || (episode.actions.length === 0 && script.isUsed && !playsMany)) {
            script?.end();
            script = await launch(start);
          }
          const began = Date.now();
          const patience = isMadeUp ? Math.max(MADE_UP.leastMs, MADE_UP.slower * slowestMs) : Infinity;
          const action = await script.act(episode, Math.min(options.timeoutMs, patience));
          slowestMs = Math.max(slowestMs, Date.now() - began);
          return action;
        });
      } catch (error) {
        // It may be in the middle of an answer.
        if (script) script.isBroken = true;
        throw error;
      } finally {
        if (script && playsMany && !script.isBroken && !signal?.aborted) idle.push(script);
        else script?.end();
        slots.give();
      }
    },
  };
}

/** Starts a package's oracle script in the idle sandbox that `start` makes of these files. */
export async function stageOracle(
  pkg: Package,
  location: string,
  start: (files: SandboxFile[]) => Promise<Sandbox>,
  options: Pick<OracleOptions, "copies" | "timeoutMs" | "signal">,
): Promise<Oracle> {
  const files = oracleFiles(pkg, location);
  const playsMany = pkg.options.oracle.many_episodes;
  return scriptOracle(await start(files), { ...options, location, path: files[0].path, playsMany });
}
