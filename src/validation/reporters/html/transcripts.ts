import { isObject } from "../../../support/json.js";
import { plural, truncate } from "../../../support/text.js";
import type { Transcript } from "../../report.js";
import { type Markup, markup } from "../markup.js";

const MAX_TURNS = 200;
const MAX_CELL = 2000;
const SHORT_CELL = 80;

function json(value: unknown): string {
  const compact = JSON.stringify(value) ?? "";
  return compact.length > SHORT_CELL ? truncate(JSON.stringify(value, null, 2), MAX_CELL) : compact;
}

const isTranscript = (content: unknown): content is Transcript =>
  isObject(content) && Array.isArray(content.turns) && content.turns.every(isObject);

function episode(name: string, { player, seed, turns }: Transcript): Markup {
  const last = turns.at(-1);
  const rows = turns.slice(0, MAX_TURNS).map(
    ({ action, observation, reward, done }, index) => markup`<tr><td class="short">${index || "reset"}</td>
<td class="data"><code>${json(action)}</code></td><td class="data"><code>${json(observation)}</code></td>
<td class="short">${truncate(json(reward), SHORT_CELL)}</td><td class="short">${truncate(json(done), SHORT_CELL)}</td></tr>`,
  );
  const ending = `last reward ${json(last?.reward)}, ${last?.done === true ? "done" : "not done"}`;
  return markup`<details class="episode"><summary><b>${player}</b>
<span class="gist">seed ${seed} · ${plural(Math.max(turns.length - 1, 0), "step")} · ${ending}</span></summary>
<div class="body scroll"><table><thead><tr><th>Step</th><th>Action</th><th>Observation</th><th>Reward</th><th>Done</th></tr></thead>
<tbody>${rows}</tbody></table>
${turns.length > MAX_TURNS && markup`<p class="muted">The other turns are in the artifact ${name}.</p>`}</div></details>`;
}

export const episodes = (artifacts: ReadonlyMap<string, unknown>): Markup[] =>
  [...artifacts].flatMap(([name, content]) =>
    name.startsWith("transcripts/") && isTranscript(content) ? episode(name, content) : [],
  );
