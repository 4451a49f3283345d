import chalk from "chalk";
import { redactSecrets } from "../package/secrets.js";
import { type Finding, formatFinding } from "../support/finding.js";
import { plural, printable, truncate } from "../support/text.js";
import { applyFixes } from "../validation/fix/apply.js";
import type { Change } from "../validation/fix/draft.js";
import { type FixOptions, proposeFixes } from "../validation/fix/propose.js";
import type { Io } from "./io.js";

const MAX_DIFF_LINES = 120;
const MAX_LINE_LENGTH = 400;

export interface OfferOptions extends Pick<FixOptions, "provider" | "skipBuild" | "build"> {
  /** Write without asking. */
  yes?: boolean | undefined;
  /** Leave stdout to the report. */
  toStderr?: boolean | undefined;
}

function inked(line: string): string {
  if (/^(?:\+\+\+|---) /.test(line)) return chalk.bold(line);
  if (line.startsWith("@@")) return chalk.cyan(line);
  return line.startsWith("+") ? chalk.green(line) : line.startsWith("-") ? chalk.red(line) : line;
}

function renderChange({ path, reasons, diff }: Change): string {
  const lines = printable(redactSecrets(diff)).trimEnd().split("\n");
  const shown = lines.slice(0, MAX_DIFF_LINES).map((line) => inked(truncate(line, MAX_LINE_LENGTH)));
  const rest =
    lines.length > shown.length ? [chalk.dim(`… and ${plural(lines.length - shown.length, "more line")}`)] : [];
  return [`${chalk.bold(printable(path))}: ${reasons.join("; ")}`, ...shown, ...rest, ""].join("\n");
}

function renderNote(note: Finding): string {
  const below = [...(note.detail?.split("\n") ?? []), ...(note.fix ? [`fix: ${note.fix}`] : [])];
  return `${chalk.yellow("note:")} ${printable([formatFinding(note), ...below.map((line) => `  ${line}`)].join("\n"))}`;
}

async function agrees(question: string, signal: AbortSignal): Promise<boolean> {
  const { confirm } = await import("@inquirer/prompts");
  // Ctrl-C at the prompt is a no.
  return confirm({ message: question, default: false }, { output: process.stderr, signal }).catch(() => false);
}

/** Shows what `--fix` would change in a package, and writes it if the user agrees. */
export async function offerFixes(
  target: string,
  { yes, toStderr, ...options }: OfferOptions,
  io: Io,
): Promise<"applied" | "unchanged" | "declined"> {
  const say = (text: string): void => (toStderr ? io.onProgress({ kind: "note", text }) : io.print(text));
  const proposal = await proposeFixes(target, { ...options, signal: io.signal, onProgress: io.onProgress });
  const { changes, notes } = proposal;
  for (const text of [...changes.map(renderChange), ...notes.map(renderNote)]) say(text);
  const where = printable(target === "." ? "this folder" : target);
  if (changes.length === 0) {
    say(`--fix has nothing to change in ${where}.\n`);
    return "unchanged";
  }
  const files = `${plural(changes.length, "file")} in ${where}`;
  if (!yes && !(io.interactive && (await agrees(`Change ${files}?`, io.signal)))) {
    say(`Nothing was written.${io.interactive ? "" : ` Add -y to change ${files}.`}\n`);
    return "declined";
  }
  io.signal.throwIfAborted();
  await applyFixes(proposal);
  say(`Changed ${files}.\n`);
  return "applied";
}
