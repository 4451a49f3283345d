import { plural, truncate } from "../../../support/text.js";
import type { ScoreSheet } from "../../report.js";
import { oneLine } from "../excerpt.js";
import { type Markup, markup } from "../markup.js";

const WIDTH = 1000;
const AXIS = { left: 380, right: 860 };
const ROW_HEIGHT = 28;
const TOP = 8;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const ROLES = ["oracle", "canary", "floor"];

const mean = (scores: number[]): number => scores.reduce((sum, score) => sum + score / scores.length, 0);

const short = (value: number): string => String(Number(value.toPrecision(4)));

/** A row for each player on one axis of scores: a dot for each episode, and a bar at their mean. */
export function scorePlot({ range, players }: ScoreSheet): Markup | undefined {
  const rows = players
    .map((player) => ({ ...player, scores: player.scores.filter(Number.isFinite) }))
    .filter(({ scores }) => scores.length > 0)
    .sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role) || mean(b.scores) - mean(a.scores));
  if (rows.length === 0) return undefined;
  // A score outside the declared range is the very thing to see, so the axis grows to hold it.
  const values = [...range, ...rows.flatMap(({ scores }) => scores)].filter(Number.isFinite);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (score: number): string =>
    (AXIS.left + ((score - low) / (high - low || 1)) * (AXIS.right - AXIS.left)).toFixed(1);
  const bottom = TOP + rows.length * ROW_HEIGHT;
  const ticks = TICKS.map((share) => low + share * (high - low)).map(
    (tick) => markup`<line x1="${x(tick)}" x2="${x(tick)}" y1="${TOP}" y2="${bottom}"/>
<text class="muted" x="${x(tick)}" y="${bottom + 18}" text-anchor="middle">${short(tick)}</text>`,
  );
  const limits = range
    .filter(Number.isFinite)
    .map((end) => markup`<line class="limit" x1="${x(end)}" x2="${x(end)}" y1="${TOP}" y2="${bottom}"/>`);
  const marks = rows.map(({ name, role, scores }, index) => {
    const y = TOP + (index + 0.5) * ROW_HEIGHT;
    const average = mean(scores);
    return markup`<g class="${role}"><title>${name}: ${scores.map(short).join(", ")}</title>
<text class="role" x="4" y="${y + 4}">${role}</text><text x="64" y="${y + 4}">${truncate(oneLine(name), 42)}</text>
${scores.map((score) => markup`<circle cx="${x(score)}" cy="${y}" r="5"/>`)}
<line class="mean" x1="${x(average)}" x2="${x(average)}" y1="${y - 10}" y2="${y + 10}"/>
<text x="${AXIS.right + 20}" y="${y + 4}">${short(average)}</text>
<text class="muted" x="${WIDTH - 4}" y="${y + 4}" text-anchor="end">${plural(scores.length, "run")}</text></g>`;
  });
  const description = rows.map(({ name, scores }) => `${name} ${short(mean(scores))}`).join(", ");
  return markup`<figure class="card scroll">
<svg viewBox="0 0 ${WIDTH} ${bottom + 28}" role="img" aria-label="Mean scores: ${description}">${ticks}${limits}${marks}</svg>
<figcaption class="muted">A dot is an episode and a bar is the mean; dashed lines are the declared range.
The oracle should reach the top, and no canary should beat the floor.</figcaption></figure>`;
}
