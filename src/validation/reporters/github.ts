import type { Finding, Place } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import { type Assessment, overallVerdict, pathFrom } from "./assessment.js";
import { oneLine } from "./excerpt.js";
import type { RenderOptions } from "./formats.js";
import { outlineOf, tallyChecks, tallyTargets } from "./outline.js";
import { plainFinding, repositoryRoot } from "./plain.js";

const escapeMessage = (text: string): string => printable(text).replace(/[%\n]/g, encodeURIComponent);

const escapeProperty = (text: string): string => oneLine(text).replace(/[%:,]/g, encodeURIComponent);

/** Workflow commands that GitHub Actions shows as annotations. No other line holds a package's text. */
export function renderGithub(assessments: Assessment[], options: RenderOptions): string {
  const lines = assessments.flatMap((assessment) => {
    const annotate = (level: string, title: string, text: string, at?: Finding["at"]): string => {
      const place: Place | undefined = at ?? (assessment.source && { file: assessment.source.file });
      const properties = Object.entries({
        title: options.many || !place ? `${title} in ${assessment.target}` : title,
        file: place && pathFrom(repositoryRoot(options), assessment, place.file),
        line: place?.line,
        col: place?.column,
        endColumn: place?.column && place.column + (place.length ?? 1) - 1,
      }).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${escapeProperty(String(value))}`));
      return `::${level} ${properties.join(",")}::${escapeMessage(text)}`;
    };
    const { faults, skips } = outlineOf(assessment);
    return [
      ...faults.flatMap(({ row, findings }) =>
        findings.map((finding) =>
          annotate(row.blocking || options.strict ? "error" : "warning", row.id, plainFinding(finding), finding.at),
        ),
      ),
      ...skips.map(({ ids, findings }) => {
        const text = `${findings.map(plainFinding).join("\n")}\nSkipped: ${ids.join(", ")}`;
        // Beside a real failure, the skips that it caused are not the news.
        return annotate(options.strict && faults.length === 0 ? "error" : "notice", "Skipped checks", text);
      }),
    ];
  });
  const tally = options.many ? tallyTargets(assessments) : tallyChecks(assessments.flatMap(({ rows }) => rows));
  return [...lines, tally, `Verdict: ${overallVerdict(assessments).toUpperCase()}`].join("\n");
}
