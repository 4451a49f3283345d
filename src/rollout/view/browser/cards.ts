import type { RunCard } from "../page-data.js";
import { bar, h } from "./dom.js";

/** Heights are shares of each run's episodes, on one scale for all runs. */
function histogram({ bins }: RunCard, tallestShare: number): HTMLElement | false {
  const total = totalOf(bins);
  const columns = bins.map(({ label, count }) =>
    h(
      "li",
      { title: `Reward ${label}: ${count}` },
      h(
        "span.column",
        null,
        h("span.count", null, count > 0 && compact.format(count)),
        bar((0.75 * count) / total / tallestShare, "height"),
      ),
      h("span.tick", null, label.replace(/ to .*/, "")),
    ),
  );
  return total > 0 && h("ol.histogram", { ariaLabel: "Episodes by reward" }, columns);
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });

const totalOf = (bins: RunCard["bins"]): number => bins.reduce((total, { count }) => total + count, 0);

export function runCards(runs: RunCard[]): HTMLElement {
  const tallestShare = Math.max(...runs.flatMap(({ bins }) => bins.map(({ count }) => count / totalOf(bins) || 0)));
  const cards = runs.map((run) =>
    h(
      "section.card.run",
      null,
      h("header", null, h("h2", null, run.name), h("span.muted", null, run.about)),
      h(
        "dl",
        null,
        run.figures.map(({ label, value, detail }) =>
          h("div", null, h("dt", null, label), h("dd.value", null, value), h("dd.muted", null, detail)),
        ),
      ),
      histogram(run, tallestShare),
      run.remarks.length > 0 && h("p.remarks", null, run.remarks.join(" · ")),
    ),
  );
  return h("div.columns", null, cards);
}
