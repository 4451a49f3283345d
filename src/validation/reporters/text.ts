import chalk, { type ChalkInstance } from "chalk";
import type { Finding } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import type { Verdict } from "../report.js";
import { type Assessment, isFault, overallVerdict, type Row } from "./assessment.js";
import { caretsUnder, displayWidth, excerptOf, oneLine } from "./excerpt.js";
import type { RenderOptions } from "./formats.js";
import { type Fault, outlineOf, purposeOf, type SkipGroup, type Step, tallyChecks, tallyTargets } from "./outline.js";
import { placeText } from "./plain.js";

const INDENT = " ".repeat(8);
const LIST_WIDTH = 100;
const MAX_WIDTH = 132;
const MIN_TEXT_WIDTH = 30;
const VERDICT_COLOURS = { pass: "green", warn: "yellow", fail: "red" } as const;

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

class TextReport {
  readonly lines: string[] = [];
  private readonly width: number;

  constructor(
    private readonly options: RenderOptions,
    private readonly ink: ChalkInstance,
  ) {
    this.width = options.columns ? Math.min(options.columns - 1, MAX_WIDTH) : Number.POSITIVE_INFINITY;
  }

  gap(): void {
    if (this.lines.at(-1)) this.lines.push("");
  }

  /** Text after a label, with further lines hanging under its first word. */
  private hang(label: string, text: string, paint = (line: string) => line, width = this.width): void {
    const margin = displayWidth(printable(label));
    const room = Math.max(width - margin, MIN_TEXT_WIDTH);
    const lines = printable(text)
      .split("\n")
      .flatMap((line) => wrap(line, room));
    for (const [index, line] of lines.entries()) {
      this.lines.push(((index === 0 ? label : " ".repeat(margin)) + paint(line)).trimEnd());
    }
  }

  private readonly withCode = (line: string): string => line.replace(/`[^`]+`/g, (code) => this.ink.cyan(code));

  section(title: string): void {
    this.gap();
    this.lines.push(this.ink.bold(title));
  }

  header({ target, kind, facts }: Assessment): void {
    this.lines.push(`Validation report for ${this.ink.bold(oneLine(target))} ${this.ink.dim(`(${oneLine(kind)})`)}`);
    for (const fact of facts) this.hang("  ", oneLine(fact), this.ink.dim);
  }

  steps(steps: Step[]): void {
    if (steps.length > 0) this.section("What to do next");
    for (const [index, step] of steps.entries()) {
      this.hang(`  ${index + 1}. `, step.text, this.withCode);
      this.hang("     ", oneLine(purposeOf(step)), this.ink.dim);
    }
  }

  private title({ id, status, seconds }: Row, paint: ChalkInstance): string {
    const name = status === "pass" ? oneLine(id) : this.ink.bold(oneLine(id));
    return `  ${paint(status.toUpperCase().padEnd(5))} ${name} ${this.ink.dim(`(${seconds.toFixed(2)}s)`)}`;
  }

  private finding(assessment: Assessment, finding: Finding, label: string, paint: ChalkInstance, showFix = true): void {
    const { at, message, detail, fix } = finding;
    const { dim, cyan, green } = this.ink;
    this.hang(label ? `${INDENT}${paint(`${label}:`)} ` : INDENT, message, this.withCode);
    const excerpt = at && excerptOf(at);
    const number = excerpt ? String(at.line ?? "") : "";
    const gutter = `${INDENT}${" ".repeat(Math.max(number.length, 1))} `;
    if (at) {
      const corner = excerpt || detail ? "┌─" : "└─";
      this.lines.push(`${gutter}${dim(corner)} ${cyan(oneLine(placeText(this.options.base, assessment, at)))}`);
    }
    if (excerpt) {
      const { before, marked, after } = excerpt;
      this.lines.push(`${INDENT}${dim(`${number.padStart(1)} │`)} ${before}${paint(marked)}${after}`);
      if (at.column !== undefined) this.lines.push(`${gutter}${dim("│")} ${paint(caretsUnder(excerpt))}`);
    }
    // No border here: a block that is meant for pasting must survive being copied.
    for (const line of detail ? printable(detail).trimEnd().split("\n") : []) {
      this.lines.push(`${INDENT}    ${line}`.trimEnd());
    }
    if (fix && showFix) this.hang(`${INDENT}${green("fix:")} `, fix, this.withCode);
  }

  private findings(assessment: Assessment, findings: Finding[], label: string, paint: ChalkInstance): void {
    for (const [index, finding] of findings.entries()) {
      const next = findings[index + 1];
      const sharesFix = next !== undefined && next.fix === finding.fix;
      this.finding(assessment, finding, label, paint, !sharesFix);
      if (next && !sharesFix && (finding.at || finding.detail)) this.gap();
    }
  }

  passed(assessment: Assessment, rows: Row[]): void {
    this.gap();
    const titles = rows.map((row) => this.title(row, this.ink.green));
    const column = Math.max(...titles.map((title) => displayWidth(printable(title)))) + 2;
    for (const [index, { findings }] of rows.entries()) {
      const [seen, ...notes] = findings;
      const title = titles[index] ?? "";
      const padded = title + " ".repeat(column - displayWidth(printable(title)));
      if (seen && this.width - column >= 1.5 * MIN_TEXT_WIDTH) this.hang(padded, seen.message, this.ink.dim);
      else this.lines.push(title);
      // A caret would make a note look like a fault.
      const brief = notes.map(({ at, ...note }) => ({ ...note, at: at && { file: at.file, line: at.line } }));
      this.findings(assessment, brief, "note", this.ink.blue);
    }
  }

  fault(assessment: Assessment, { row, findings, sameAs }: Fault): void {
    const paint = row.blocking ? this.ink.red.bold : this.ink.yellow.bold;
    this.gap();
    this.lines.push(this.title(row, paint) + (row.blocking ? "" : this.ink.dim(" · only a warning")));
    this.findings(assessment, findings, row.blocking ? "error" : "warning", paint);
    if (sameAs.length > 0)
      this.hang(INDENT, `See ${findings.length > 0 ? "also " : ""}what ${sameAs.join(" and ")} found.`, this.ink.dim);
  }

  skipped(assessment: Assessment, { ids, findings }: SkipGroup): void {
    this.gap();
    this.hang(
      `  ${this.ink.yellow("SKIP")}  `,
      oneLine(ids.join(", ")),
      this.ink.dim,
      Math.min(this.width, LIST_WIDTH),
    );
    this.findings(assessment, findings, "", this.ink.yellow);
  }

  /** One line for each target. */
  summary(assessments: Assessment[]): void {
    this.section("Summary");
    const widest = assessments.reduce((most, { target }) => Math.max(most, displayWidth(oneLine(target))), 0);
    for (const { target, verdict, rows } of assessments) {
      const name = oneLine(target);
      const padding = " ".repeat(Math.max(Math.min(widest, 48) - displayWidth(name), 0));
      const status = this.ink[VERDICT_COLOURS[verdict]](verdict.toUpperCase());
      this.lines.push(`  ${status}  ${name}${padding}  ${this.ink.dim(tallyChecks(rows))}`);
    }
  }

  ending(tally: string, verdict: Verdict, assessments: Assessment[]): void {
    this.gap();
    const explained = assessments.flatMap(({ source, rows }) => (source ? rows.filter(isFault) : []))[0];
    if (explained) this.hang("", `For more about a check, run \`openenv explain ${explained.id}\`.`, this.ink.dim);
    const strictly = verdict === "warn" && this.options.strict ? "; --strict counts that as a failure" : "";
    this.lines.push(tally + strictly);
    this.lines.push(this.ink.bold[VERDICT_COLOURS[verdict]](`Verdict: ${verdict.toUpperCase()}`));
  }
}

function describeOne(report: TextReport, assessment: Assessment): void {
  const { steps, passed, faults, skips } = outlineOf(assessment);
  report.header(assessment);
  report.steps(steps);
  report.passed(assessment, passed);
  for (const fault of faults) report.fault(assessment, fault);
  for (const group of skips) report.skipped(assessment, group);
}

/** What went wrong in each target, the skips of them all by reason, and then a line for each. */
function describeMany(report: TextReport, assessments: Assessment[]): void {
  const reasons = new Map<string, { first: Assessment; ids: Set<string>; findings: Finding[] }>();
  for (const assessment of assessments) {
    const { faults, skips } = outlineOf(assessment);
    if (faults.length > 0) {
      report.gap();
      report.header(assessment);
    }
    for (const fault of faults) report.fault(assessment, fault);
    for (const { ids, findings } of skips) {
      const key = JSON.stringify(findings);
      const reason = reasons.get(key) ?? { first: assessment, ids: new Set(), findings };
      reasons.set(key, reason);
      for (const id of ids) reason.ids.add(id);
    }
  }
  if (reasons.size > 0) report.section("Skipped in one target or more");
  for (const { first, ids, findings } of reasons.values()) report.skipped(first, { ids: [...ids], findings });
  report.summary(assessments);
}

export function renderText(assessments: Assessment[], options: RenderOptions, ink: ChalkInstance = chalk): string {
  const report = new TextReport(options, ink);
  const only = options.many ? undefined : assessments[0];
  if (only) describeOne(report, only);
  else describeMany(report, assessments);
  report.ending(only ? tallyChecks(only.rows) : tallyTargets(assessments), overallVerdict(assessments), assessments);
  return report.lines.join("\n");
}
