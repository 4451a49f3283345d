import type { Finding } from "../../../support/finding.js";
import { installedVersion } from "../../../support/installation.js";
import { isObject } from "../../../support/json.js";
import { plural, truncate } from "../../../support/text.js";
import type { ScoreSheet, Verdict } from "../../report.js";
import { type Assessment, isFault, overallVerdict, type Row } from "../assessment.js";
import { excerptOf } from "../excerpt.js";
import type { RenderOptions } from "../formats.js";
import { type Markup, markup, trusted } from "../markup.js";
import { outlineOf, purposeOf, type SkipGroup, tallyChecks, tallyTargets } from "../outline.js";
import { placeText } from "../plain.js";
import { scorePlot } from "./plot.js";
import { STYLE } from "./style.js";
import { episodes } from "./transcripts.js";

const MAX_MEASURED = 20_000;

const badge = (verdict: Verdict): Markup => markup`<span class="badge ${verdict}">${verdict.toUpperCase()}</span>`;

const prose = (text: string): Markup[] =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? markup`<code>${part}</code>` : markup`${part}`));

function findingBlock(assessment: Assessment, { message, at, detail, fix }: Finding, base: string): Markup {
  const excerpt = at && excerptOf(at);
  return markup`<div class="finding"><p>${at && markup`<code>${placeText(base, assessment, at)}</code> `}${prose(message)}</p>
${excerpt && markup`<pre><span class="muted">${at.line} │ </span>${excerpt.before}<mark>${excerpt.marked}</mark>${excerpt.after}</pre>`}
${detail && markup`<pre>${detail}</pre>`}
${fix && markup`<p class="fix"><b>Fix:</b> ${prose(fix)}</p>`}</div>`;
}

function checkBlock(assessment: Assessment, row: Row, base: string): Markup {
  const { id, status, blocking, seconds, findings, measured } = row;
  const tone = status === "pass" ? "pass" : blocking ? "fail" : "warn";
  const figures = truncate(JSON.stringify(measured, null, 2), MAX_MEASURED);
  return markup`<details class="check ${tone}"${isFault(row) && " open"}><summary>
<span class="badge">${status.toUpperCase()}</span><code>${id}</code>${tone === "warn" && markup`<span class="muted">only a warning</span>`}
<span class="gist repeated">${findings[0]?.message}</span><span class="time">${seconds.toFixed(2)} s</span></summary>
<div class="body">${findings.map((finding) => findingBlock(assessment, finding, base))}
${figures !== "{}" && markup`<details><summary class="muted">Measured</summary><pre>${figures}</pre></details>`}</div></details>`;
}

const skipBlock = (assessment: Assessment, { ids, findings }: SkipGroup, base: string): Markup =>
  markup`<details class="check skip"><summary><span class="badge">SKIP</span>
<code>${ids.length === 1 ? ids[0] : plural(ids.length, "check")}</code><span class="gist repeated">${findings[0]?.message}</span></summary>
<div class="body">${findings.map((finding) => findingBlock(assessment, finding, base))}
<p>${ids.map((id) => markup`<code>${id}</code> `)}</p></div></details>`;

const isScoreSheet = (content: unknown): content is ScoreSheet =>
  isObject(content) && Array.isArray(content.range) && Array.isArray(content.players);

const titled = (title: string, blocks: Markup[]): Markup | false =>
  blocks.length > 0 && markup`<h2>${title}</h2><div class="card">${blocks}</div>`;

function article(assessment: Assessment, index: number, { base }: RenderOptions): Markup {
  const { target, kind, facts, rows, verdict, artifacts } = assessment;
  const { steps, passed, faults, skips } = outlineOf(assessment);
  const scores = artifacts.get("scores.json");
  const plot = isScoreSheet(scores) && scorePlot(scores);
  const todo = steps.map(
    (step) => markup`<li>${prose(step.text)} <span class="muted">(${purposeOf(step)})</span></li>`,
  );
  const check = (row: Row): Markup => checkBlock(assessment, row, base);
  return markup`<article id="target-${index + 1}"><h1>${badge(verdict)}<span>${target}</span></h1>
<p>${tallyChecks(rows)} <span class="muted">· ${kind}</span></p>${facts.map((fact) => markup`<p class="muted">${fact}</p>`)}
${todo.length > 0 && markup`<h2>What to do next</h2><ol class="card">${todo}</ol>`}
${titled(
  "Findings",
  faults.map(({ row }) => check(row)),
)}
${plot && markup`<h2>Scores</h2>${plot}`}
${titled(
  "Skipped",
  skips.map((group) => skipBlock(assessment, group, base)),
)}
${titled("Passed", passed.map(check))}
${titled("Episodes", episodes(artifacts))}</article>`;
}

function overview(assessments: Assessment[]): Markup {
  const rows = assessments.map(
    ({ target, verdict, rows: checks }, index) => markup`<tr><td class="short">${badge(verdict)}</td>
<td><a href="#target-${index + 1}">${target}</a></td><td class="muted">${tallyChecks(checks)}</td></tr>`,
  );
  return markup`<nav><h1>${badge(overallVerdict(assessments))}<span>${tallyTargets(assessments)}</span></h1>
<div class="card"><table><thead><tr><th>Verdict</th><th>Target</th><th>Checks</th></tr></thead><tbody>${rows}</tbody></table></div></nav>`;
}

/** One page that runs no script and loads nothing. */
export function renderHtml(assessments: Assessment[], options: RenderOptions): string {
  const subject = options.many ? plural(assessments.length, "target") : assessments[0]?.target;
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${overallVerdict(assessments).toUpperCase()}: ${subject} · OpenEnv validation</title>
<style>${trusted(STYLE)}</style></head>
<body><main>${options.many && overview(assessments)}
${assessments.map((assessment, index) => article(assessment, index, options))}
<footer>Written by openenv ${installedVersion()}. <code>openenv explain CHECK_ID</code> describes a check.</footer></main></body></html>`
    .source;
}
