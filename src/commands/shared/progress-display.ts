import { chalkStderr as colour } from "chalk";
import type { ProgressEvent } from "../../support/progress.js";
import { formatBytes, printable, truncate } from "../../support/text.js";
import { withoutWorkflowCommands } from "../../support/workflow-commands.js";

export interface ProgressDisplay {
  show(event: ProgressEvent): void;
  /** Takes the live line off the screen, so that other output can follow. */
  clear(): void;
}

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const BAR_WIDTH = 20;

const inert = (text: string): string => withoutWorkflowCommands(printable(text));

function describeAmount({ done, total, unit }: Extract<ProgressEvent, { kind: "amount" }>): string {
  const format = unit === "bytes" ? formatBytes : String;
  return `${format(done)} of ${format(total)}`;
}

function lastingLine(event: Extract<ProgressEvent, { kind: "note" | "warning" }>): string {
  return `${event.kind === "warning" ? colour.yellow("Warning: ") : ""}${inert(event.text)}\n`;
}

/** One line that names the newest running task and rewrites itself. */
function liveDisplay(stream: NodeJS.WriteStream): ProgressDisplay {
  const running = new Map<string, string>();
  let timer: NodeJS.Timeout | undefined;
  let frame = 0;
  const clear = () => {
    if (timer) stream.write("\r\u001b[2K");
    clearInterval(timer);
    timer = undefined;
  };
  const draw = () => {
    const [task, detail] = [...running].at(-1) ?? ["", ""];
    const others = running.size > 1 ? ` (+${running.size - 1})` : "";
    const line = truncate(printable(`${task}${others}  ${detail}`).replace(/\s/g, " "), (stream.columns || 80) - 4);
    stream.write(`\r\u001b[2K${colour.cyan(FRAMES[frame++ % FRAMES.length])} ${line}`);
  };
  return {
    clear,
    show(event) {
      if (event.kind === "start") running.set(event.task, "");
      else if (event.kind === "end") running.delete(event.task);
      else if (event.kind === "detail") running.has(event.task) && running.set(event.task, event.text);
      else if (event.kind === "amount") {
        const filled = Math.round(Math.min(1, event.done / (event.total || 1)) * BAR_WIDTH);
        const bar = "█".repeat(filled).padEnd(BAR_WIDTH, "░");
        if (running.has(event.task)) running.set(event.task, `${bar} ${describeAmount(event)}`);
      } else {
        clear();
        stream.write(lastingLine(event));
      }
      if (running.size === 0) clear();
      else timer ??= setInterval(draw, 80).unref();
    },
  };
}

/** A line per task, and one per tenth of a counted task, for logs. */
function plainDisplay(stream: NodeJS.WriteStream): ProgressDisplay {
  const tenths = new Map<string, number>();
  return {
    clear() {},
    show(event) {
      if (event.kind === "start") stream.write(`${inert(event.task)}...\n`);
      else if (event.kind === "end") tenths.delete(event.task);
      else if (event.kind === "amount") {
        const tenth = Math.floor((event.done / (event.total || 1)) * 10);
        if (tenth <= (tenths.get(event.task) ?? 0)) return;
        tenths.set(event.task, tenth);
        stream.write(`${inert(event.task)}: ${describeAmount(event)}\n`);
      } else if (event.kind !== "detail") stream.write(lastingLine(event));
    },
  };
}

export function progressDisplay(stream: NodeJS.WriteStream): ProgressDisplay {
  const live = stream.isTTY && !process.env.CI && process.env.TERM !== "dumb";
  return live ? liveDisplay(stream) : plainDisplay(stream);
}
