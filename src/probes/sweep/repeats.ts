import type { Leaf } from "../../play/actions/leaves.js";
import { isProse, mapScalars, scalarsOf, textOf } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { byTaskName, tasksOf, totalOf } from "../../play/tasks.js";
import type { FindingLevel } from "../../support/finding.js";
import { valueAtPointer } from "../../support/json.js";
import type { Detection, ProbeResult } from "../detection.js";
import { digestOf } from "../identity.js";
import { numbersIn } from "../progress.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { taskTotalOf } from "../study.js";
import { firstOf } from "../task-pool.js";
import { findReworded, findRewordedByTrial } from "./reworded.js";
import type { Row, Sweep } from "./sweep.js";

const LEARNT_FROM = 24;
const MAX_LOOKS = 200_000;
const LOOK_SECONDS = 10;

/** Names what the agent sees of a row, leaving out what only says which row it is, and differences of case and spacing. */
export async function learnRowKey(
  { tasks, plan, identity }: Study,
  runner: Runner,
): Promise<(episode: Episode) => string> {
  const sample = await runner.map([...firstOf(tasksOf(tasks, plan.reset), LEARNT_FROM)], (task) =>
    runner.play(task, () => undefined),
  );
  const episodes = sample.filter(({ results }) => results.length > 0);
  const column = (pointer: string): string[] =>
    episodes.map(({ results }) => textOf(valueAtPointer(results[0]?.observation, pointer)));
  const leaves = scalarsOf(episodes[0]?.results[0]?.observation);
  const hasQuestion = leaves.some(
    ({ pointer, value }) => isProse(value) && new Set(column(pointer)).size >= 0.7 * episodes.length,
  );
  const showsIndex = (pointer: string, offset: number): boolean =>
    episodes.every(({ start }, at) =>
      numbersIn(column(pointer)[at] ?? "").some((number) => Math.abs(number) === Number(start.options.index) + offset),
    );
  const isLabel = ({ pointer, value }: Leaf): boolean =>
    !isProse(value) &&
    (showsIndex(pointer, 0) ||
      showsIndex(pointer, 1) ||
      column(pointer).every((text, at) => text === episodes[at]?.start.options.split) ||
      (hasQuestion &&
        typeof value === "string" &&
        /^[\w:/.-]*\d[\w:/.-]*$/.test(value) &&
        Number.isNaN(Number(value)) &&
        new Set(column(pointer)).size === episodes.length));
  const labels = new Set(episodes.length > 3 ? leaves.filter(isLabel).map(({ pointer }) => pointer) : []);
  return ({ start, results }) =>
    digestOf(
      mapScalars({ shown: identity.masked(results[0]?.observation, start) }, (value, pointer) =>
        labels.has(pointer.slice("/shown".length))
          ? null
          : isProse(value)
            ? value.toLowerCase().replace(/\s+/g, " ").trim()
            : value,
      ),
    );
}

type Seen = Pick<Row, "name" | "group" | "seen" | "answer">;

/** The rows that the sweep left out, for as long as a first look at them is quick. */
async function lookAtRest(study: Study, runner: Runner, { rows }: Sweep): Promise<Seen[]> {
  if (rows.length >= (totalOf(study.tasks) ?? 0)) return [];
  const keyOf = await learnRowKey(study, runner);
  const played = new Set(rows.map(({ name }) => name));
  runner.allowExtra(MAX_LOOKS, LOOK_SECONDS);
  return (
    await runner.map(runner.whileExtra(tasksOf(study.tasks, study.plan.reset)), async (task): Promise<Seen[]> => {
      const episode = played.has(task.name) ? undefined : await runner.play(task, () => undefined);
      return episode?.results[0] ? [{ name: task.name, group: task.group, seen: keyOf(episode) }] : [];
    })
  ).flat();
}

function skew(rows: Row[]): Detection | undefined {
  const counts = new Map<string | undefined, number>();
  const won = rows.filter(({ answer, isLost }) => answer && !isLost);
  for (const { answer } of won) counts.set(answer, (counts.get(answer) ?? 0) + 1);
  const most = [...counts.values()].reduce((top, count) => Math.max(top, count), 0);
  const share = most / won.length;
  const isSkewed =
    won.length >= 32 &&
    counts.size > 1 &&
    share - 2 * Math.sqrt((share * (1 - share)) / won.length) > 1 / counts.size + 0.2;
  return isSkewed
    ? {
        code: "tasks.skewed",
        level: "warning",
        rate: { wins: most, played: won.length },
        data: { answers: counts.size },
      }
    : undefined;
}

/** Tasks that stand in two splits, or twice in one, and an answer that is right for far too many. */
export function findRepeats(study: Study, sweep: Sweep, winsByTrial: () => Promise<Win[]>): Promise<ProbeResult> {
  const runner = study.runner("Comparing the tasks");
  return runner.run(taskTotalOf(study), async () => {
    const { groups, kind } = study.tasks;
    const all: Seen[] = kind === "splits" ? [...sweep.rows, ...(await lookAtRest(study, runner, sweep))] : [];
    const size = (row: Seen): number => groups.find(({ name }) => name === row.group)?.count ?? 0;
    const typeOf = (row: Seen): unknown => groups.find(({ name }) => name === row.group)?.type;
    // Tasks that look alike may hide different answers.
    const isHidden =
      new Set(all.map(({ seen }) => seen)).size < all.length / 4 && (study.isHidden || study.wins.length === 0);
    const firsts = new Map<string, Seen>();
    const found = { overlap: [] as [Seen, Seen][], sameUse: [] as [Seen, Seen][], duplicates: [] as [Seen, Seen][] };
    // The largest split keeps its tasks.
    for (const row of all.toSorted(
      (a, b) =>
        size(b) - size(a) ||
        groups.findIndex(({ name }) => name === a.group) - groups.findIndex(({ name }) => name === b.group) ||
        byTaskName(a.name, b.name),
    )) {
      runner.count(row, 0);
      if (!row.seen || (isHidden && !row.answer)) continue;
      const key = isHidden ? `${row.seen} ${row.answer}` : row.seen;
      const first = firsts.get(key);
      if (!first) firsts.set(key, row);
      else if (study.isHidden && first.answer && row.answer && first.answer !== row.answer) continue;
      else if (first.group === row.group) found.duplicates.push([row, first]);
      else
        (typeOf(row) !== undefined && typeOf(row) === typeOf(first) ? found.sameUse : found.overlap).push([row, first]);
    }
    const detection = (code: string, level: FindingLevel, pairs: [Seen, Seen][]): Detection[] =>
      pairs.length > 0
        ? [
            {
              code,
              level,
              tasks: pairs.map(([{ name }]) => name),
              rate: { wins: pairs.length, played: all.length },
              data: { example: pairs[0]?.map(({ name }) => name) },
            },
          ]
        : [];
    const mayBeReworded = kind === "splits" && !isHidden && found.overlap.length + found.sameUse.length === 0;
    const reworded = async (): Promise<Detection | undefined> =>
      study.oracle ? findReworded(sweep) : findRewordedByTrial(study, runner, sweep, await winsByTrial());
    runner.detections.push(
      ...detection("tasks.overlap", "fault", found.overlap),
      ...detection("tasks.duplicates", "warning", [...found.duplicates, ...found.sameUse]),
      ...[mayBeReworded ? await reworded() : undefined, skew(sweep.rows)].filter((one) => one !== undefined),
    );
  });
}
