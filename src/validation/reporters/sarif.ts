import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { Location, Log, Notification, ReportingDescriptor, Result } from "sarif";
import type { Place } from "../../support/finding.js";
import { installedVersion } from "../../support/installation.js";
import { documentationOf } from "../documentation.js";
import { type Assessment, isFault, overallVerdict, pathFrom } from "./assessment.js";
import type { RenderOptions } from "./formats.js";
import { outlineOf } from "./outline.js";
import { plainFinding, repositoryRoot } from "./plain.js";

// In a SARIF message, brackets make a link and braces a placeholder.
const asText = (text: string): { text: string } => ({
  text: text.replace(/\\(?=[[\]])|[[\]]/g, "\\$&").replace(/\{\d+\}/g, "{$&}"),
});

function uriOf(path: string): string {
  if (isAbsolute(path)) return pathToFileURL(path).href.replace(/[[\]|^]/g, encodeURIComponent);
  // The round trip through bytes fixes half a surrogate pair, which cannot be encoded.
  return Buffer.from(path).toString().split("/").map(encodeURIComponent).join("/");
}

function locationOf(base: string, assessment: Assessment, at: Place | undefined): Location {
  const { source, target } = assessment;
  if (!source) return { logicalLocations: [{ name: target, kind: "resource" }] };
  const { file, line = 1, column, length = 1, excerpt }: Place = at ?? { file: source.file };
  return {
    physicalLocation: {
      artifactLocation: { uri: uriOf(pathFrom(base, assessment, file)) },
      region: {
        startLine: line,
        ...(column !== undefined && { startColumn: column, endColumn: column + length }),
      },
      ...(excerpt !== undefined && { contextRegion: { startLine: line, snippet: { text: excerpt } } }),
    },
  };
}

function ruleFor(id: string): ReportingDescriptor {
  const documentation = documentationOf(id);
  if (!documentation) return { id };
  const { summary, page } = documentation;
  return { id, shortDescription: asText(summary), help: { text: page, markdown: page } };
}

/** SARIF 2.1.0. Findings are results; a check that did not run is a notification, so that it raises no alert. */
export function renderSarif(assessments: Assessment[], options: RenderOptions): string {
  const base = repositoryRoot(options);
  const ids = [...new Set(assessments.flatMap(({ rows }) => rows.map(({ id }) => id)))];
  const results = assessments.flatMap((assessment) =>
    assessment.rows.filter(isFault).flatMap(({ id, blocking, findings }) =>
      findings.map(
        (finding): Result => ({
          ruleId: id,
          ruleIndex: ids.indexOf(id),
          level: blocking ? "error" : "warning",
          message: asText(plainFinding(finding)),
          locations: [locationOf(base, assessment, finding.at)],
        }),
      ),
    ),
  );
  const notifications = assessments.flatMap((assessment) =>
    outlineOf(assessment).skips.map(
      ({ ids: skipped, findings }): Notification => ({
        level: options.strict ? "error" : "warning",
        message: asText(`Skipped ${skipped.join(", ")}: ${findings.map(plainFinding).join("\n")}`),
        locations: [locationOf(base, assessment, undefined)],
      }),
    ),
  );
  const finished = assessments.every(({ rows }) => rows.every(({ status }) => status !== "error"));
  const log: Log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "openenv", version: installedVersion(), rules: ids.map(ruleFor) } },
        invocations: [{ executionSuccessful: finished, toolExecutionNotifications: notifications }],
        columnKind: "utf16CodeUnits",
        results,
        properties: { verdict: overallVerdict(assessments) },
      },
    ],
  };
  return JSON.stringify(log, null, 2);
}
