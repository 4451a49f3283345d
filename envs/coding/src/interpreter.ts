import { type ChildProcessByStdio, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import * as z from "zod";

const WINDOWS = process.platform === "win32";
const WORKER = fileURLToPath(new URL("worker.py", import.meta.url));
const MAX_REPLY_CHARACTERS = 1024 * 1024;
const EXIT = { timedOut: 124, crashed: 1 };

export interface Settings {
  /** What the first snippet finds defined. */
  variables: Record<string, unknown>;
  imports: string[];
  timeoutMs: number;
  outputCharacters: number;
  memoryBytes: number;
}

// A snippet can reach the pipe, so a reply is checked like any other input.
const outcome = z.object({
  stdout: z.string(),
  stderr: z.string(),
  exit_code: z.int(),
  /** The first value that the snippet passed to `submit`, as text. */
  submitted: z.string().nullable(),
});
export type Outcome = z.infer<typeof outcome>;

type Worker = ChildProcessByStdio<Writable, Readable, null>;

const lost = (cause: string, exit_code: number): Outcome => ({
  stdout: "",
  stderr: `${cause} Python was started again, so the variables that you set are gone.\n`,
  exit_code,
  submitted: null,
});

function parseReply(line: string): Outcome | undefined {
  try {
    return outcome.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** A Python process, started on first use, that keeps its variables from one snippet to the next. */
export class Interpreter {
  #running: { worker: Worker; folder: string } | undefined;

  constructor(private readonly settings: Settings) {}

  #start(): Worker {
    const folder = mkdtempSync(join(tmpdir(), "coding-"));
    const { PATH, SYSTEMROOT } = process.env;
    const worker = spawn(WINDOWS ? "python" : "python3", ["-s", "-B", WORKER], {
      cwd: folder,
      env: { PATH, SYSTEMROOT, PYTHONHASHSEED: "0", PYTHONUTF8: "1" },
      stdio: ["pipe", "pipe", "ignore"],
      // A process group of its own, so that what a snippet starts ends with it.
      detached: !WINDOWS,
    });
    worker.stdout.setEncoding("utf8");
    // A broken pipe means that the worker is gone, which its exit reports.
    worker.stdin.on("error", () => {});
    worker.once("exit", () => this.#running?.worker === worker && this.close());
    worker.stdin.write(`${JSON.stringify(this.settings)}\n`);
    this.#running = { worker, folder };
    return worker;
  }

  run(code: string): Promise<Outcome> {
    const worker = this.#running?.worker ?? this.#start();
    const { timeoutMs } = this.settings;
    return new Promise((resolve, reject) => {
      let received = "";
      const stopListening = () => {
        clearTimeout(timer);
        worker.stdout.off("data", onData);
        worker.off("exit", onCrash).off("error", onError);
      };
      const abandon = (result: Outcome) => {
        stopListening();
        this.close();
        resolve(result);
      };
      const onCrash = () => abandon(lost("The code brought Python down.", EXIT.crashed));
      const onError = (cause: Error) => {
        stopListening();
        this.close();
        reject(new Error(`Python could not be started (${cause.message}). Put Python 3.9 or later on the PATH.`));
      };
      const onData = (text: string) => {
        received += text;
        if (!text.includes("\n") && received.length < MAX_REPLY_CHARACTERS) return;
        const reply = parseReply(received);
        if (!reply) return onCrash();
        stopListening();
        resolve(reply);
      };
      const timer = setTimeout(
        () => abandon(lost(`The code ran for more than ${timeoutMs / 1000} s.`, EXIT.timedOut)),
        timeoutMs,
      );
      worker.stdout.on("data", onData);
      worker.on("exit", onCrash).on("error", onError);
      worker.stdin.write(`${JSON.stringify(code)}\n`);
    });
  }

  close(): void {
    if (!this.#running) return;
    const { worker, folder } = this.#running;
    this.#running = undefined;
    try {
      if (worker.pid !== undefined) process.kill(WINDOWS ? worker.pid : -worker.pid, "SIGKILL");
    } catch {
      // It has already ended.
    }
    try {
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      console.error(`Could not remove ${folder}: ${error}`);
    }
  }
}
