import type { Finding } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import { AREAS, QUESTIONS } from "../areas.js";
import { type Assessment, kindOf, overallVerdict, ownCode, type Row } from "./assessment.js";
import type { Cause } from "./causes.js";
import { causesOf } from "./causes.js";
import { oneLine } from "./excerpt.js";
import type { RenderOptions } from "./options.js";
import { idsOf, outlineOf, purposeOf, remarksOn } from "./outline.js";
import { adviceOn, placeText, plainExcerpt, whereIs } from "./plain.js";
import type { AreaStatus, AreaSummary } from "./summary.js";
import { areasAcross, areasOf, countOf, coverageOf, tallyTargets, usableLine, verdictLine } from "./summary.js";

const ICONS = { pass: "✅", warn: "⚠️", partial: "⚠️", fail: "❌", error: "❌", "not checked": "➖" };
const MAX_DETAILED = 20;

const longestTicks = (text: string): number =>
  (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);

function code(text: string): string {
  const content = oneLine(text).trim() || "␣";
  const ticks = "`".repeat(longestTicks(content) + 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : `${ticks}${content}${ticks}`;
}

function block(text: string): string {
  const fence = "`".repeat(Math.max(longestTicks(text) + 1, 3));
  return `${fence}text\n${printable(text).trimEnd()}\n${fence}`;
}

// GitHub makes links of addresses, mentions and issue numbers even when they are escaped, but not inside code.
const LINKABLE = /[@]|#\d|:\/\/|www\.|:\w+:/i;

const escapeWord = (word: string): string =>
  LINKABLE.test(word) ? code(word) : word.replace(/[\\`*_[\]<>&~|#$!]/g, "\\$&");

/** Text that stays text on one line. Only our habit of putting commands in backticks is kept. */
function prose(text: string): string {
  const pieces = oneLine(text).match(/(?<![^\s(])`[^`\s][^`]*`(?![^\s.,;:)?])[.,;:)?]*|\S+/g) ?? [];
  const escaped = pieces.map((piece) => {
    const [, quoted, punctuation] = /^`([^`]+)`([.,;:)?]*)$/.exec(piece) ?? [];
    return quoted === undefined ? escapeWord(piece) : code(quoted) + punctuation;
  });
  return escaped.join(" ").replace(/^(\d*)([-+=.)])/, "$1\\$2");
}

function table(heads: string[], rows: string[][]): string {
  // Inside a table a bar ends the cell even in code, and a backslash before it would undo our own.
  const cell = (text: string): string => text.replace(/\\*\|/g, "\\|");
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.map(cell).join(" | ")} |`).join("\n");
}

const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

const statusText = (status: AreaStatus): string => `${ICONS[status]} ${status.toUpperCase()}`;

const areaTable = (areas: AreaSummary[]): string =>
  table(
    ["Area", "Result", "Checks"],
    areas.map(({ area, status, tally, coverage }) => [
      `**${area}**: ${QUESTIONS[area]}`,
      statusText(status),
      prose([tally, ...coverage].join(" · ")),
    ]),
  );

function headline(assessment: Assessment, row: Row, finding: Finding, base: string): string {
  const own = ownCode(row, finding);
  const place = finding.at ? `${code(placeText(base, assessment, finding.at))}: ` : "";
  return `${place}${prose(finding.message)}${own ? ` (${code(own)})` : ""}`;
}

function findingBlocks(assessment: Assessment, row: Row, finding: Finding, base: string): string[] {
  const excerpt = plainExcerpt(finding.at);
  const advice = adviceOn(finding);
  return [
    `**${kindOf(row, finding)}:** ${headline(assessment, row, finding, base)}`,
    excerpt ? block(excerpt) : "",
    finding.detail ? block(finding.detail) : "",
    advice ? `**${advice[0]}:** ${prose(advice[1])}` : "",
  ];
}

function section(assessment: Assessment, { base, many }: RenderOptions): string[] {
  const { target, kind, facts, verdict } = assessment;
  const { steps, passed, blocks, skips, notes } = outlineOf(assessment);
  const heading = many ? "###" : "##";
  const titled = (title: string, body: string): string => body && `${heading}# ${title}\n\n${body}`;
  const skipped = skips.map((group) => {
    const reasons = group.findings.map(
      (finding) => `${headline(assessment, group.rows[0], finding, base)} ${prose(finding.fix ?? "")}`,
    );
    return `${reasons.join(" ")} Skipped: ${idsOf(group).map(code).join(", ")}`;
  });
  const seen = passed.map((row) => `${code(row.id)} ${prose(`${row.findings[0]?.message ?? ""} ${coverageOf(row)}`)}`);
  return [
    `${heading} ${ICONS[verdict]} ${code(target)}: ${verdict.toUpperCase()}`,
    many ? "" : areaTable(areasOf(assessment)),
    list([kind, ...facts].map(prose)),
    ...blocks.flatMap((one) => {
      const { row, findings } = one;
      const title = `${row.status.toUpperCase()} ${code(row.id)}`;
      return [
        [
          `${heading}# ${row.blocking ? ICONS.fail : ICONS.warn} ${title}`,
          ...remarksOn(one, assessment).map(prose),
        ].join(" · "),
        ...findings.flatMap((finding) => findingBlocks(assessment, row, finding, base)),
      ];
    }),
    titled("Skipped", list(skipped)),
    titled("Notes", list(notes.map(({ row, finding }) => headline(assessment, row, finding, base)))),
    titled(
      "What to do next",
      steps.map((step, index) => `${index + 1}. ${prose(step.text)} (${prose(purposeOf(step))})`).join("\n"),
    ),
    passed.length > 0 ? `<details><summary>${passed.length} passed</summary>\n\n${list(seen)}\n\n</details>` : "",
  ];
}

function causeItem({ effect, code: name, extent, meaning, examples, others, ...advised }: Cause, base: string): string {
  const advice = adviceOn({ message: "", ...advised });
  const lines = [
    ...examples.map(
      ({ assessment, finding }) => `${code(whereIs(base, assessment, finding))}: ${prose(finding.message)}`,
    ),
    ...(others > 0 ? [`and ${countOf(others, "more finding")}`] : []),
    ...(advice ? [`**${advice[0]}:** ${prose(advice[1])}`] : []),
  ];
  const title = `**${effect.toUpperCase()}** ${code(name)}: ${extent}. ${prose(meaning ?? "")}`;
  return [title.trimEnd(), ...lines.map((line) => `  - ${line}`)].join("\n");
}

function overview(assessments: Assessment[], { base, strict }: RenderOptions): string[] {
  const causes = causesOf(assessments);
  return [
    `## ${ICONS[overallVerdict(assessments)]} ${tallyTargets(assessments)}`,
    areaTable(areasAcross(assessments)),
    usableLine(assessments, strict),
    causes.length > 0 ? `### By cause\n\n${list(causes.map((cause) => causeItem(cause, base)))}` : "",
    "### By target",
    table(
      ["Verdict", "Target", ...AREAS],
      assessments.map((one) => [
        statusText(one.verdict),
        code(one.target),
        ...areasOf(one).map(({ status }) => statusText(status)),
      ]),
    ),
  ];
}

/** GitHub-flavoured Markdown, for a job summary or a comment. */
export function renderMarkdown(assessments: Assessment[], options: RenderOptions): string {
  const detailed = assessments.filter((one) => !options.many || outlineOf(one).blocks.length > 0);
  // GitHub drops a summary of more than 1 MiB, and the causes say the same in less.
  const isShort = options.verbose || detailed.length <= MAX_DETAILED;
  return [
    ...(options.many ? overview(assessments, options) : []),
    ...(isShort ? detailed.flatMap((assessment) => section(assessment, options)) : []),
    `**${verdictLine(assessments)}**`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
