import { formatFinding } from "../../support/finding.js";
import type { Assessment, Row } from "./assessment.js";
import { oneLine } from "./excerpt.js";
import type { RenderOptions } from "./formats.js";
import { type Markup, markup } from "./markup.js";
import { placeText, plainExcerpt } from "./plain.js";

type Kind = "failure" | "error" | "skipped" | "system-out";

/** A test fails exactly where the command's exit code would. */
function kindOf({ status, blocking }: Row, { strict }: RenderOptions): Kind {
  if (status === "error") return "error";
  if (status === "pass") return "system-out";
  if (blocking || strict) return "failure";
  return status === "skip" ? "skipped" : "system-out";
}

function testCase(assessment: Assessment, row: Row, options: RenderOptions): Markup {
  const kind = kindOf(row, options);
  const prefix = row.status === "skip" ? "Skipped: " : row.status === "fail" && !row.blocking ? "Warning: " : "";
  const summary = oneLine(prefix + (row.findings[0] ? formatFinding(row.findings[0]) : row.status));
  const body = row.findings
    .map(({ message, at, detail, fix }) => {
      const headline = at ? `${placeText(options.base, assessment, at)}: ${message}` : message;
      return [prefix + headline, plainExcerpt(at), detail, fix && `Fix: ${fix}`].filter(Boolean).join("\n");
    })
    .join("\n\n");
  const attributes = kind !== "system-out" && markup` message="${summary}"`;
  return markup`    <testcase classname="${oneLine(assessment.target)}" name="${row.id}" time="${row.seconds.toFixed(3)}">
      <${kind}${attributes}>${body}</${kind}>
    </testcase>
`;
}

/** JUnit XML: a suite for each target, and a test for each check. */
export function renderJunit(assessments: Assessment[], options: RenderOptions): string {
  const count = (rows: Row[], kind: Kind): number => rows.filter((row) => kindOf(row, options) === kind).length;
  const totals = (rows: Row[]): Markup => {
    const seconds = rows.reduce((sum, row) => sum + row.seconds, 0).toFixed(3);
    return markup`tests="${rows.length}" failures="${count(rows, "failure")}" errors="${count(rows, "error")}" time="${seconds}"`;
  };
  const suites = assessments.map((assessment) => {
    const { target, rows } = assessment;
    return markup`  <testsuite name="${oneLine(target)}" ${totals(rows)} skipped="${count(rows, "skipped")}">
${rows.map((row) => testCase(assessment, row, options))}  </testsuite>
`;
  });
  return markup`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="openenv validate" ${totals(assessments.flatMap(({ rows }) => rows))}>
${suites}</testsuites>`.source;
}
