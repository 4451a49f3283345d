import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import type { Location, Log, Notification, ReportingDescriptor, Result } from "sarif";
import type { Finding, Place } from "../../support/finding.js";
import { installedVersion } from "../../support/installation.js";
import { areaOf } from "../areas.js";
import { documentationOf } from "../documentation.js";
import { levelOf } from "../report.js";
import { type Assessment, overallVerdict, pathFrom, type Row } from "./assessment.js";
import type { RenderOptions } from "./options.js";
import { idsOf, outlineOf } from "./outline.js";
import { plainFinding, repositoryRoot } from "./plain.js";
import { areasAcross, areasOf } from "./summary.js";

// In a SARIF message, brackets make a link and braces a placeholder.
const asText = (text: string): { text: string } => ({
  text: text.replace(/\\(?=[[\]])|[[\]]/g, "\\$&").replace(/\{\d+\}/g, "{$&}"),
});

function uriOf(path: string): string {
  if (isAbsolute(path)) return pathToFileURL(path).href.replace(/[[\]|^]/g, encodeURIComponent);
  // The round trip through bytes fixes half a surrogate pair, which cannot be encoded.
  return Buffer.from(path).toString().split("/").map(encodeURIComponent).join("/");
}

/** GitHub refuses a whole log in which one result has no file, or has an address of another scheme for one. */
function standInFor(target: string): Location {
  const path = target
    .replace(/^\w+:\/\//, "")
    .split(/[\\/]/)
    .filter((segment) => !/^\.*$/.test(segment));
  return {
    physicalLocation: { artifactLocation: { uri: uriOf(path.join("/") || "target") }, region: { startLine: 1 } },
    logicalLocations: [{ name: target, kind: "resource" }],
  };
}

function locationOf(base: string, assessment: Assessment, at: Place | undefined): Location {
  const { source, target } = assessment;
  if (!source) return standInFor(target);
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
  const rule = { id, properties: { tags: [areaOf(id)] } };
  if (!documentation) return rule;
  const { summary, page } = documentation;
  return { ...rule, shortDescription: asText(summary), help: { text: page, markdown: page } };
}

function sarifLevel(row: Row, finding: Finding): Result.level {
  const level = levelOf(finding, row.status);
  return level !== "fault" ? level : row.blocking ? "error" : "warning";
}

/** SARIF 2.1.0. Findings are results; a check that did not run is a notification, so that it raises no alert. */
export function renderSarif(assessments: Assessment[], options: RenderOptions): string {
  const base = repositoryRoot(options);
  const ids = [...new Set(assessments.flatMap(({ rows }) => rows.map(({ id }) => id)))];
  const resultOf = (assessment: Assessment, row: Row, finding: Finding): Result => ({
    ruleId: row.id,
    ruleIndex: ids.indexOf(row.id),
    level: sarifLevel(row, finding),
    message: asText(plainFinding(finding)),
    locations: [locationOf(base, assessment, finding.at)],
    ...(finding.waived !== undefined && { suppressions: [{ kind: "external", justification: finding.waived }] }),
    properties: { code: finding.code ?? row.id, level: levelOf(finding, row.status), area: areaOf(row.id) },
  });
  const results = assessments.flatMap((assessment) =>
    outlineOf(assessment).blocks.flatMap(({ row, findings }) =>
      findings.map((finding) => resultOf(assessment, row, finding)),
    ),
  );
  const notifications = assessments.flatMap((assessment) =>
    outlineOf(assessment).skips.map(
      (group): Notification => ({
        level: options.strict ? "error" : "warning",
        message: asText(`Skipped ${idsOf(group).join(", ")}: ${group.findings.map(plainFinding).join("\n")}`),
        locations: [locationOf(base, assessment, undefined)],
        properties: { code: group.findings[0]?.code },
      }),
    ),
  );
  const areas = options.many ? areasAcross(assessments) : assessments.flatMap(areasOf);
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
        properties: { verdict: overallVerdict(assessments), areas },
      },
    ],
  };
  return JSON.stringify(log, null, 2);
}
