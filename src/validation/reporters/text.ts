import chalk, { type ChalkInstance } from "chalk";
import type { Finding } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import { areaOf } from "../areas.js";
import { type Assessment, isFault, type Kind, kindOf, overallVerdict, ownCode, type Row } from "./assessment.js";
import { type Cause, causesOf } from "./causes.js";
import { caretsUnder, displayWidth, excerptOf, oneLine } from "./excerpt.js";
import type { RenderOptions } from "./options.js";
import { type Block, idsOf, type Outline, outlineOf, purposeOf, remarksOn, type SkipGroup } from "./outline.js";
import { adviceOn, placeText, whereIs } from "./plain.js";
import {
  type AreaSummary,
  areasAcross,
  areasOf,
  countOf,
  coverageOf,
  tallyChecks,
  tallyTargets,
  usableLine,
  verdictLine,
} from "./summary.js";
import { Terminal } from "./terminal.js";

const INDENT = " ".repeat(8);
const LIST_WIDTH = 100;
/** How much is shown without --verbose. */
const BRIEF = { notes: 5, coverage: 3, targets: 20 };

const COLOURS = {
  pass: "green",
  fail: "red",
  fault: "red",
  error: "red",
  warn: "yellow",
  warning: "yellow",
  partial: "yellow",
  skip: "yellow",
  "not checked": "dim",
  waived: "magenta",
  note: "blue",
} as const;

class TextReport extends Terminal {
  constructor(
    private readonly options: RenderOptions,
    ink: ChalkInstance,
  ) {
    super(ink, options.columns);
  }

  private status(status: keyof typeof COLOURS, width = 5): string {
    return this.ink[COLOURS[status]].bold(status.toUpperCase().padEnd(width));
  }

  private some<Item>(items: Item[], count: number): Item[] {
    return this.options.verbose ? items : items.slice(0, count);
  }

  private headline(assessment: Assessment, row: Row, finding: Finding): string {
    const code = ownCode(row, finding);
    const place = finding.at ? `${oneLine(placeText(this.options.base, assessment, finding.at))}: ` : "";
    return place + finding.message + (code ? ` [${code}]` : "");
  }

  private advice(advice: [label: string, text: string] | undefined): void {
    if (advice) this.hang(`${INDENT}${this.ink.green(`${advice[0].toLowerCase()}:`)} `, advice[1]);
  }

  private evidence({ at, detail }: Finding, paint: ChalkInstance): void {
    const excerpt = at && excerptOf(at);
    if (excerpt) {
      const number = String(at.line ?? "");
      const gutter = (text: string): string => `${INDENT}  ${this.ink.dim(`${text.padStart(number.length)} │`)} `;
      this.lines.push(gutter(number) + excerpt.before + paint(excerpt.marked) + excerpt.after);
      if (at.column !== undefined) this.lines.push(gutter("") + paint(caretsUnder(excerpt)));
    }
    // No border here: a block that is meant for pasting must survive being copied.
    for (const line of detail ? printable(detail).trimEnd().split("\n") : []) {
      this.lines.push(`${INDENT}    ${line}`.trimEnd());
    }
  }

  private findings(assessment: Assessment, row: Row, findings: Finding[]): void {
    for (const [index, finding] of findings.entries()) {
      const kind: Kind = kindOf(row, finding);
      const paint = this.ink[COLOURS[kind === "fault" && !row.blocking ? "warn" : kind]];
      const label = kind === "note" && row.status === "skip" ? "" : `${paint(`${kind}:`)} `;
      this.hang(INDENT + label, this.headline(assessment, row, finding));
      // A caret would make what is accepted look like a fault.
      if (kind !== "waived" && !(kind === "note" && row.status === "pass")) this.evidence(finding, paint);
      const next = findings[index + 1];
      if (next && String(adviceOn(next)) === String(adviceOn(finding))) continue;
      this.advice(adviceOn(finding));
      if (next && (finding.at || finding.detail)) this.gap();
    }
  }

  private title({ id, status, seconds, blocking }: Row, remarks: string[]): void {
    const paint = this.ink[status === "fail" && !blocking ? COLOURS.warn : COLOURS[status]].bold;
    const rest = [`(${seconds.toFixed(2)}s)`, ...remarks].join(" · ");
    this.hang(`  ${paint(status.toUpperCase().padEnd(5))} ${this.ink.bold(oneLine(id))} `, rest, this.ink.dim);
  }

  private block(assessment: Assessment, block: Block): void {
    this.gap();
    this.title(block.row, remarksOn(block, assessment));
    this.findings(assessment, block.row, block.findings);
  }

  private skipped(assessment: Assessment, group: SkipGroup): void {
    this.gap();
    const width = Math.min(this.width, LIST_WIDTH);
    this.hang(`  ${this.status("skip")} `, oneLine(idsOf(group).join(", ")), this.ink.dim, width);
    this.findings(assessment, group.rows[0], group.findings);
  }

  private passed(assessment: Assessment, { passed, notes }: Outline): void {
    this.gap();
    for (const row of passed) {
      this.title(row, [areaOf(row.id), coverageOf(row)].filter(Boolean));
      if (row.findings[0]) this.hang(INDENT, row.findings[0].message, this.ink.dim);
      this.findings(
        assessment,
        row,
        notes.flatMap((note) => (note.row === row ? note.finding : [])),
      );
    }
  }

  private notes(assessment: Assessment, { notes }: Outline): void {
    const shown = this.some(notes, BRIEF.notes);
    this.gap();
    for (const { row, finding } of shown) {
      this.hang(`  ${this.status("note")} `, this.headline(assessment, row, finding), this.ink.dim);
    }
    if (notes.length > shown.length) this.hang(INDENT, `and ${notes.length - shown.length} more`, this.ink.dim);
  }

  /** Faults and warnings, what did not run, and only then the rest. */
  one(assessment: Assessment): void {
    const { target, kind, facts } = assessment;
    const outline = outlineOf(assessment);
    this.gap();
    this.lines.push(`Validation report for ${this.ink.bold(oneLine(target))} ${this.ink.dim(`(${oneLine(kind)})`)}`);
    for (const fact of facts) this.hang("  ", oneLine(fact), this.ink.dim);
    for (const block of outline.blocks) this.block(assessment, block);
    for (const group of outline.skips) this.skipped(assessment, group);
    if (this.options.verbose) this.passed(assessment, outline);
    else this.notes(assessment, outline);
    if (outline.steps.length > 0) this.section("What to do next");
    for (const [index, step] of outline.steps.entries()) {
      this.hang(`  ${index + 1}. `, step.text);
      this.hang("     ", oneLine(purposeOf(step)), this.ink.dim);
    }
  }

  private cause({ effect, code, extent, meaning, examples, others, fix, waived }: Cause): void {
    this.gap();
    this.lines.push(`  ${this.status(effect)} ${this.ink.bold(oneLine(code))}: ${extent}`);
    if (meaning) this.hang(INDENT, meaning);
    for (const { assessment, finding } of examples) {
      const example = `${whereIs(this.options.base, assessment, finding)}: ${finding.message}`;
      this.hang(`${INDENT}- `, oneLine(example), this.ink.dim);
    }
    if (others > 0) this.hang(`${INDENT}  `, `and ${countOf(others, "more finding")}`, this.ink.dim);
    this.advice(adviceOn({ message: "", fix, waived }));
  }

  /** What went wrong, by cause, and a line for each target if they are few. */
  many(assessments: Assessment[]): void {
    if (this.options.verbose) for (const assessment of assessments) this.one(assessment);
    const causes = causesOf(assessments);
    if (causes.length > 0) this.section("By cause");
    for (const cause of causes) this.cause(cause);
    if (assessments.length > BRIEF.targets && !this.options.verbose) return;
    this.section("By target");
    const widest = assessments.reduce((most, { target }) => Math.max(most, displayWidth(oneLine(target))), 0);
    for (const { target, verdict, rows } of assessments) {
      const name = oneLine(target);
      const padding = " ".repeat(Math.max(Math.min(widest, 48) - displayWidth(name), 0));
      this.lines.push(`  ${this.status(verdict)} ${name}${padding}  ${this.ink.dim(tallyChecks(rows))}`);
    }
  }

  private areas(areas: AreaSummary[]): void {
    const width = Math.max(...areas.map(({ status }) => status.length));
    for (const { area, status, tally, coverage } of areas) {
      const label = `  ${this.ink.bold(area.padEnd(9))}  ${this.status(status, width)}  `;
      const [most, ...more] = this.some(coverage, BRIEF.coverage);
      this.hang(label, [most ? `${tally} · ${most}` : tally, ...more].join("\n"));
    }
  }

  private hints(assessments: Assessment[]): void {
    const blocks = assessments.flatMap((one) => (one.source ? outlineOf(one).blocks : []));
    const { row, findings } = blocks.find((block) => isFault(block.row)) ?? blocks[0] ?? {};
    const hints = [
      row && `\`openenv explain ${findings?.[0]?.code ?? row.id}\` says more.`,
      !this.options.verbose && `--verbose shows every ${this.options.many ? "target in full" : "check"}.`,
    ].filter(Boolean);
    this.gap();
    if (hints.length > 0) this.hang("", oneLine(hints.join(" ")), this.ink.dim);
  }

  ending(assessments: Assessment[]): void {
    const { many, strict } = this.options;
    const verdict = overallVerdict(assessments);
    this.hints(assessments);
    this.gap();
    this.areas(many ? areasAcross(assessments) : assessments.flatMap(areasOf));
    this.gap();
    if (many) this.hang("", `${tallyTargets(assessments)}\n${usableLine(assessments, strict)}`);
    if (verdict === "warn" && strict) this.hang("", "With --strict, a verdict of warn is a failure.");
    this.lines.push(this.ink.bold[COLOURS[verdict]](verdictLine(assessments)));
  }
}

export function renderText(assessments: Assessment[], options: RenderOptions, ink: ChalkInstance = chalk): string {
  const report = new TextReport(options, ink);
  if (options.many) report.many(assessments);
  else for (const assessment of assessments) report.one(assessment);
  report.ending(assessments);
  return report.lines.join("\n");
}
