import chalk from "chalk";
import type { Collection } from "../../rollout/collect.js";
import type { RewardSummary } from "../../rollout/summary.js";
import type { Bin } from "../../support/statistics.js";
import { plural, printable } from "../../support/text.js";

const BAR_WIDTH = 30;
const METHODS = { wilson: "Wilson", "student-t": "Student's t" };

const figure = (value: number): string => String(Number(value.toFixed(3)) || Number(value.toPrecision(3)));

const row = (label: string, text: string): string => `${chalk.bold(label.padEnd(13))}${text}`;

function histogramLines(bins: Bin[]): string[] {
  const labels = bins.map(({ from, to }) => (from === to ? figure(from) : `${figure(from)} to ${figure(to)}`));
  const width = Math.max(...labels.map(({ length }) => length));
  const tallest = Math.max(...bins.map(({ count }) => count));
  return bins.map(({ count }, index) => {
    const bar = "█".repeat(Math.ceil((count / tallest) * BAR_WIDTH));
    return `  ${labels[index]?.padStart(width)} │${chalk.cyan(bar)} ${count}`;
  });
}

function rewardLines({ mean, interval, episodes, tasks, pass_at_k, pass_reward, histogram }: RewardSummary): string[] {
  const range =
    interval && `95% interval ${figure(interval.low)} to ${figure(interval.high)}, ${METHODS[interval.method]}; `;
  const passes = Object.entries(pass_at_k).map(([k, share]) => `pass@${k} ${figure(share)}`);
  return [
    row(
      "Mean reward",
      `${figure(mean)} ${chalk.dim(`(${range ?? ""}${plural(episodes, "episode")} of ${plural(tasks, "task")})`)}`,
    ),
    row("Passes", `${passes.join(", ")} ${chalk.dim(`(a reward of ${figure(pass_reward)} or more)`)}`),
    "",
    ...histogramLines(histogram),
  ];
}

function remarks({ eval: isEval, dropped, unscored, failed, truncated, reward }: Collection): string[] {
  const losses = isEval ? 0 : dropped - unscored;
  const standIn = `Each counts as ${figure(reward?.missing_counts_as ?? 0)}.`;
  const notes: [number, string][] = [
    [losses, "with a negative reward went to dropped.jsonl. The figures include losses; --keep-losses keeps them."],
    [
      unscored,
      isEval ? `got no reward. ${standIn}` : "with no reward went to dropped.jsonl. The figures leave such out.",
    ],
    [
      failed,
      isEval ? `failed: see extra.error. ${standIn}` : "failed. Run the same command again to play what is missing.",
    ],
    [truncated, "stopped at a limit, such as --max-turns or --max-tokens."],
  ];
  return notes
    .filter(([count]) => count > 0)
    .map(([count, text]) => chalk.yellow(`${plural(count, "episode")} ${text}`));
}

export function renderCollection(collection: Collection): string {
  const { kept, requested, played, output_dir, reward, dataset_url } = collection;
  const earlier = requested > played ? ` ${chalk.dim(`(${requested - played} played earlier)`)}` : "";
  const notes = remarks(collection);
  return [
    row("Episodes", `${kept} of ${requested} kept in ${printable(output_dir)}${earlier}`),
    ...(dataset_url ? [row("Dataset", dataset_url)] : []),
    ...(reward ? rewardLines(reward) : []),
    ...(notes.length > 0 ? ["", ...notes] : []),
  ].join("\n");
}
