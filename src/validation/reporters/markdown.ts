import type { Finding } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import { type Assessment, overallVerdict } from "./assessment.js";
import { oneLine } from "./excerpt.js";
import type { RenderOptions } from "./formats.js";
import { outlineOf, purposeOf, tallyChecks, tallyTargets } from "./outline.js";
import { placeText, plainExcerpt } from "./plain.js";

const ICONS = { pass: "✅", warn: "⚠️", fail: "❌" };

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

function findingBlocks(assessment: Assessment, { message, at, detail, fix }: Finding, base: string): string[] {
  const excerpt = plainExcerpt(at);
  return [
    at ? `${code(placeText(base, assessment, at))}: ${prose(message)}` : prose(message),
    excerpt ? block(excerpt) : "",
    detail ? block(detail) : "",
    fix ? `**Fix:** ${prose(fix)}` : "",
  ];
}

function section(assessment: Assessment, { base, many }: RenderOptions): string[] {
  const { target, kind, facts, rows, verdict } = assessment;
  const { steps, passed, faults, skips } = outlineOf(assessment);
  const heading = many ? "###" : "##";
  const list = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");
  return [
    `${heading} ${ICONS[verdict]} ${code(target)}: ${verdict.toUpperCase()}`,
    list([tallyChecks(rows), kind, ...facts].map(prose)),
    steps.length > 0 ? `${heading}# What to do next` : "",
    steps.map((step, index) => `${index + 1}. ${prose(step.text)} (${prose(purposeOf(step))})`).join("\n"),
    ...faults.flatMap(({ row, findings, sameAs }) => [
      `${heading}# ${row.blocking ? ICONS.fail : ICONS.warn} ${row.status.toUpperCase()} ${code(row.id)}`,
      ...findings.flatMap((finding) => findingBlocks(assessment, finding, base)),
      sameAs.length > 0 ? `See ${findings.length > 0 ? "also " : ""}what ${sameAs.map(code).join(" and ")} found.` : "",
    ]),
    skips.length > 0 ? `${heading}# Skipped` : "",
    list(
      skips.map(({ ids, findings }) => {
        const reason = findings.flatMap(({ message, fix }) => [message, fix ?? ""]).join(" ");
        return `${prose(reason)} (${ids.map(code).join(", ")})`;
      }),
    ),
    ...(passed.length > 0
      ? [
          `<details><summary>${passed.length} passed</summary>`,
          list(
            passed.map(({ id, findings }) => `${code(id)} ${prose(findings.map(({ message }) => message).join(" "))}`),
          ),
          "</details>",
        ]
      : []),
  ];
}

/** GitHub-flavoured Markdown, for a job summary or a comment. */
export function renderMarkdown(assessments: Assessment[], options: RenderOptions): string {
  const verdict = overallVerdict(assessments);
  const overview = [
    `## ${ICONS[verdict]} ${tallyTargets(assessments)}`,
    table(
      ["Verdict", "Target", "Checks"],
      assessments.map((one) => [
        `${ICONS[one.verdict]} ${one.verdict.toUpperCase()}`,
        code(one.target),
        tallyChecks(one.rows),
      ]),
    ),
  ];
  const detailed = assessments.filter((one) => !options.many || one.verdict !== "pass");
  return [
    ...(options.many ? overview : []),
    ...detailed.flatMap((assessment) => section(assessment, options)),
    `**Verdict: ${verdict.toUpperCase()}**`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
