import { isDeepStrictEqual } from "node:util";
import chalk, { chalkStderr } from "chalk";
import { CommanderError } from "commander";
import { codeOf, messageOf, OpenEnvError } from "../support/errors.js";
import { diskFull } from "../support/faults.js";
import { printable } from "../support/text.js";
import { withoutWorkflowCommands } from "../support/workflow-commands.js";
import { createProgram } from "./program.js";
import type { Io } from "./shared/io.js";
import { type ProgressDisplay, progressDisplay } from "./shared/progress-display.js";

const EXIT = { failure: 1, usage: 2, internal: 3, interrupted: 130 };

if (process.env.NO_COLOR) chalk.level = chalkStderr.level = 0;

let display: ProgressDisplay | undefined;
let isOutputLost = false;
const interrupt = new AbortController();

const io: Io = {
  signal: interrupt.signal,
  get interactive() {
    return Boolean(process.stdin.isTTY && process.stdout.isTTY);
  },
  onProgress(event) {
    display ??= progressDisplay(process.stderr);
    display.show(event);
  },
  print(text) {
    display?.clear();
    process.stdout.write(`${text}\n`);
  },
  setExitCode(code) {
    process.exitCode = code;
  },
};

// One Ctrl-C can arrive twice, from the terminal and again from npm, so only a later one skips the cleanup.
let interruptedAt = 0;
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(name, () => {
    if (interruptedAt && Date.now() - interruptedAt > 1000) process.exit(EXIT.interrupted);
    interruptedAt ||= Date.now();
    interrupt.abort(new OpenEnvError("Interrupted.", { exitCode: EXIT.interrupted }));
  });
}

// A reader that leaves early, such as `head`, is no failure. Whatever goes wrong, the cleanup must still run.
process.stderr.on("error", () => {});
process.stdout.on("error", (error) => {
  if (isOutputLost || codeOf(error) === "EPIPE" || codeOf(error) === "EIO") return;
  isOutputLost = true;
  process.stderr.write(`${explain(diskFull(error, "The output") ?? error).text}\n`);
});
process.on("exit", () => {
  if (isOutputLost) process.exitCode ||= EXIT.failure;
});

/** Takes each `NAME=VALUE` out of the command line that other users see in the process list. */
function hideValues(): void {
  const given = process.argv.slice(2);
  const shown = given.map((word) => word.replace(/^((?:--[\w-]+=|-)?\w+=).+/s, "$1*"));
  if (process.platform !== "win32" && !isDeepStrictEqual(shown, given)) process.title = `openenv ${shown.join(" ")}`;
}

function explain(error: unknown): { text: string; exitCode: number } {
  // The prompt library reports Ctrl-C as an ExitPromptError.
  if (io.signal.aborted || (error instanceof Error && error.name === "ExitPromptError")) {
    return { text: "Interrupted.", exitCode: EXIT.interrupted };
  }
  const message = printable(messageOf(error));
  if (error instanceof OpenEnvError) {
    const fix = error.fix ? `\n${chalkStderr.bold("Fix:")} ${printable(error.fix)}` : "";
    return { text: `${chalkStderr.red("Error:")} ${message}${fix}`, exitCode: error.exitCode };
  }
  // The system's own refusals, such as a missing permission, already name the path and the cause.
  if (error instanceof Error && "syscall" in error) {
    return { text: `${chalkStderr.red("Error:")} ${message}`, exitCode: EXIT.failure };
  }
  const trace = process.env.OPENENV_DEBUG && error instanceof Error ? error.stack : "Set OPENENV_DEBUG=1 to see where.";
  return { text: `${chalkStderr.red("Internal error:")} ${message}\n${trace}`, exitCode: EXIT.internal };
}

async function main(): Promise<void> {
  hideValues();
  try {
    const program = createProgram(io);
    if (process.argv.length > 2) await program.parseAsync();
    else program.outputHelp();
  } catch (error) {
    display?.clear();
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
    } else {
      const { text, exitCode } = explain(diskFull(error) ?? error);
      process.stderr.write(`${withoutWorkflowCommands(text)}\n`);
      process.exitCode = exitCode;
    }
  }
  display?.clear();
}

void main();
