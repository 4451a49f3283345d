import type { Finding, Place } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import { withoutWorkflowCommands } from "../../support/workflow-commands.js";
import { areaOf } from "../areas.js";
import { type Assessment, isFault, kindOf, pathFrom, type Row } from "./assessment.js";
import { oneLine } from "./excerpt.js";
import type { RenderOptions } from "./options.js";
import { idsOf, outlineOf } from "./outline.js";
import { labelOf, plainFinding, repositoryRoot } from "./plain.js";
import { areasAcross, areasOf, tallyTargets, verdictLine } from "./summary.js";

const escapeMessage = (text: string): string =>
  withoutWorkflowCommands(printable(text)).replace(/[%\n]/g, encodeURIComponent);

const escapeProperty = (text: string): string =>
  withoutWorkflowCommands(oneLine(text)).replace(/[%:,]/g, encodeURIComponent);

/** An error exactly where the finding fails the job. */
function commandFor(row: Row, finding: Finding, { strict }: RenderOptions): string {
  const kind = kindOf(row, finding);
  if (kind === "waived" || kind === "note") return "notice";
  return kind !== "warning" && (row.blocking || strict) ? "error" : "warning";
}

function annotationsOf(assessment: Assessment, options: RenderOptions): string[] {
  const annotate = (command: string, title: string, text: string, at?: Place): string => {
    const place: Place | undefined = at ?? (assessment.source && { file: assessment.source.file });
    const properties = Object.entries({
      title: options.many || !place ? `${title} in ${assessment.target}` : title,
      file: place && pathFrom(repositoryRoot(options), assessment, place.file),
      line: place?.line,
      col: place?.column,
      endColumn: place?.column && place.column + (place.length ?? 1) - 1,
    }).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${escapeProperty(String(value))}`));
    return `::${command} ${properties.join(",")}::${escapeMessage(text)}`;
  };
  const { blocks, skips } = outlineOf(assessment);
  // Beside a real failure, the skips that it caused are not the news.
  const skipCommand = options.strict && !assessment.rows.some(isFault) ? "error" : "notice";
  return [
    ...blocks.flatMap(({ row, findings }) =>
      findings.map((finding) => {
        const title = assessment.isRefused ? row.id : `${row.id} (${areaOf(row.id)})`;
        const text = `${labelOf(row, finding)}: ${plainFinding(finding)}`;
        return annotate(commandFor(row, finding, options), title, text, finding.at);
      }),
    ),
    ...skips.map((group) => {
      const reasons = group.findings.map((finding) => `${labelOf(group.rows[0], finding)}: ${plainFinding(finding)}`);
      return annotate(skipCommand, "Skipped checks", [...reasons, `Skipped: ${idsOf(group).join(", ")}`].join("\n"));
    }),
  ];
}

/** Workflow commands that GitHub Actions shows as annotations. No other line holds a package's text. */
export function renderGithub(assessments: Assessment[], options: RenderOptions): string {
  const areas = options.many ? areasAcross(assessments) : assessments.flatMap(areasOf);
  return [
    ...assessments.flatMap((assessment) => annotationsOf(assessment, options)),
    ...areas.map(({ area, status, tally, coverage }) =>
      [`${area}: ${status.toUpperCase()}`, tally, ...coverage].join(" · "),
    ),
    ...(options.many ? [tallyTargets(assessments)] : []),
    verdictLine(assessments),
  ].join("\n");
}
