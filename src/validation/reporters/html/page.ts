import { installedVersion } from "../../../support/installation.js";
import { isObject } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { AREAS } from "../../areas.js";
import type { ScoreSheet } from "../../report.js";
import { type Assessment, overallVerdict } from "../assessment.js";
import { type Cause, causesOf } from "../causes.js";
import { type Markup, markup, trusted } from "../markup.js";
import type { RenderOptions } from "../options.js";
import { outlineOf, purposeOf } from "../outline.js";
import { adviceOn, whereIs } from "../plain.js";
import { areasAcross, areasOf, caveatOf, countOf, tallyTargets, usableLine, verdictLine } from "../summary.js";
import { CheckViews } from "./checks.js";
import { adviceLine, areaCards, badge, prose, titled } from "./parts.js";
import { scorePlot } from "./plot.js";
import { STYLE } from "./style.js";
import { taskTable } from "./tasks.js";
import { Transcripts } from "./transcripts.js";
import type { ImageBudget } from "./values.js";

const MAX_IMAGE_CHARACTERS = 24_000_000;

const isScoreSheet = (content: unknown): content is ScoreSheet =>
  isObject(content) && Array.isArray(content.range) && Array.isArray(content.players);

const anchorOf = (index: number): string => `target-${index + 1}`;

function article(assessment: Assessment, index: number, base: string, images: ImageBudget): Markup {
  const { target, kind, facts, verdict, artifacts } = assessment;
  const { steps, passed, blocks, skips } = outlineOf(assessment);
  const [scores, tasks] = [artifacts.get("scores.json"), artifacts.get("tasks.jsonl")];
  const plot = isScoreSheet(scores) && scorePlot(scores);
  const table = typeof tasks === "string" && taskTable(tasks);
  const transcripts = new Transcripts(artifacts, anchorOf(index), images);
  const views = new CheckViews(assessment, base, transcripts);
  const found = blocks.map((block) => views.block(block));
  const skipped = skips.map((group) => views.skipped(group));
  const seen = passed.map((row) => views.passed(row));
  const todo = steps.map(
    (step) => markup`<li>${prose(step.text)} <span class="muted">(${purposeOf(step)})</span></li>`,
  );
  return markup`<article id="${anchorOf(index)}"><h1>${badge(verdict)}<span>${target}</span></h1>
<p class="muted">${[kind, ...facts].join(" · ")}</p>${areaCards(areasOf(assessment))}
${titled("Findings", found)}
${plot && markup`<h2>Scores</h2>${plot}`}
${table && markup`<h2>Tasks</h2>${table}`}
${titled("Skipped", skipped)}
${todo.length > 0 && markup`<h2>What to do next</h2><ol class="card">${todo}</ol>`}
${titled("Passed", seen)}
${titled("Other episodes", transcripts.rest())}</article>`;
}

function causeBlock(cause: Cause, assessments: Assessment[], base: string): Markup {
  const { effect, code, extent, meaning, examples, others, fix, waived } = cause;
  const items = examples.map(
    ({ assessment, finding }) =>
      markup`<li><a href="#${anchorOf(assessments.indexOf(assessment))}">${whereIs(base, assessment, finding)}</a>: ${prose(finding.message)}</li>`,
  );
  return markup`<details${effect === "waived" && " open"}><summary>${badge(effect)}<code>${code}</code><span>${extent}</span><span class="gist">${meaning}</span></summary>
<div class="body"><p>${prose(meaning ?? "")}</p><ul>${items}${others > 0 && markup`<li class="muted">and ${countOf(others, "more finding")}</li>`}</ul>
${adviceLine(adviceOn({ message: "", fix, waived }))}</div></details>`;
}

function overview(assessments: Assessment[], { base, strict }: RenderOptions): Markup {
  const causes = causesOf(assessments).map((cause) => causeBlock(cause, assessments, base));
  const rows = assessments.map(
    (one, index) => markup`<tr><td>${badge(one.verdict)} <a href="#${anchorOf(index)}">${one.target}</a></td>
${areasOf(one).map(({ status }) => markup`<td class="status">${badge(status)}</td>`)}</tr>`,
  );
  return markup`<nav><h1>${badge(overallVerdict(assessments))}<span>${tallyTargets(assessments)}</span></h1>
<p>${usableLine(assessments, strict)}</p>${areaCards(areasAcross(assessments))}${titled("By cause", causes)}
<h2>By target</h2><div class="card"><table><thead><tr><th>Target</th>${AREAS.map((area) => markup`<th>${area}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table></div></nav>`;
}

/** One page that runs no script and loads nothing. */
export function renderHtml(assessments: Assessment[], options: RenderOptions): string {
  const subject = options.many ? plural(assessments.length, "target") : assessments[0]?.target;
  const images = { left: MAX_IMAGE_CHARACTERS };
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${overallVerdict(assessments).toUpperCase()}: ${subject} · OpenEnv validation</title>
<style>${trusted(STYLE)}</style></head>
<body><main>${caveatOf(assessments) && markup`<p class="card caveat">${verdictLine(assessments)}</p>`}
${options.many && overview(assessments, options)}
${assessments.map((assessment, index) => article(assessment, index, options.base, images))}
<footer>Written by openenv ${installedVersion()}. <code>openenv explain NAME</code> describes a check or a finding's code.</footer></main></body></html>`
    .source;
}
