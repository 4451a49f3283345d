import type { ChalkInstance } from "chalk";
import { printable } from "../../support/text.js";
import { displayWidth } from "./excerpt.js";

const MAX_WIDTH = 132;
const MIN_TEXT_WIDTH = 30;

function wrap(line: string, width: number): string[] {
  if (width === Number.POSITIVE_INFINITY) return [line];
  const lines: string[] = [];
  // A command in backticks stays on one line, so that it can be copied.
  for (const word of line.match(/ *(?:`[^`]{0,60}`|[^ ])+/g) ?? [""]) {
    const last = lines.at(-1);
    if (last === undefined) lines.push(word);
    else if (displayWidth(last + word) > width) lines.push(word.trimStart());
    else lines[lines.length - 1] = last + word;
  }
  return lines;
}

/** Lines for a terminal of some width. Without a width, none is wrapped. */
export class Terminal {
  readonly lines: string[] = [];
  readonly width: number;

  constructor(
    readonly ink: ChalkInstance,
    columns: number | undefined,
  ) {
    this.width = columns ? Math.min(columns - 1, MAX_WIDTH) : Number.POSITIVE_INFINITY;
  }

  readonly withCode = (line: string): string => line.replace(/`[^`]+`/g, (code) => this.ink.cyan(code));

  gap(): void {
    if (this.lines.at(-1)) this.lines.push("");
  }

  section(title: string): void {
    this.gap();
    this.lines.push(this.ink.bold(title));
  }

  /** Text after a label, with further lines hanging under its first word. */
  hang(label: string, text: string, paint = this.withCode, width = this.width): void {
    const margin = displayWidth(printable(label));
    const room = Math.max(width - margin, MIN_TEXT_WIDTH);
    const lines = printable(text)
      .split("\n")
      .flatMap((line) => wrap(line, room));
    for (const [index, line] of lines.entries()) {
      this.lines.push(((index === 0 ? label : " ".repeat(margin)) + paint(line)).trimEnd());
    }
  }
}
