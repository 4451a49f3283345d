import { distinct, isProse, scalarsOf } from "../../play/actions/leaves.js";
import { replaying } from "../../play/episode.js";
import { grouped } from "../../play/stored-run/task-results.js";
import { sum } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { tokensOf } from "../material/places.js";
import { numbersIn } from "../progress.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { firstOf } from "../task-pool.js";
import type { Row, Sweep } from "./sweep.js";

const LEAST_TASKS = 3;
/** Tasks must match across splits this many times as often as they do, by chance, within the largest. */
const ABOVE_CHANCE = 5;
const RARE = 0.05;
const MAX_LOOKS = 1000;

const proseOf = ({ episode }: Win): string[] =>
  scalarsOf(episode.results[0]?.observation).flatMap(({ value }) => (isProse(value) ? value : []));

/** How often two of these are the same. */
const matchRate = (values: unknown[]): number =>
  sum(grouped(values, (value) => value).map(({ length }) => length ** 2)) / values.length ** 2;

/**
 * The chance that a task has a twin among `count` others, if each of its numbers is drawn by itself. Rewording before the
 * split leaves twins within a split too, which then say nothing of chance.
 */
function chanceByNumbers(wins: Win[], count: number): number {
  const all = distinct(wins, gistOf).map((win) => distinct(proseOf(win).flatMap(numbersIn)));
  // Where two numbers happen to be equal, the later ones stand a place early.
  const [lists = []] = grouped(all, ({ length }) => length).sort((a, b) => b.length - a.length);
  const places = lists.length > all.length / 2 ? (lists[0]?.length ?? 0) : Math.min(...all.map(({ length }) => length));
  // Numbers match in any order. Only three count, since more may well follow from those.
  const rates = Array.from({ length: places }, (_, at) => matchRate(lists.map((list) => list[at]))).sort(
    (a, b) => a - b,
  );
  return places > 1
    ? rates.slice(0, 3).reduce((chance, rate, at) => chance * rate * (at + 1), (count * all.length) / wins.length)
    : 1;
}

/** What rewording leaves of a question: its numbers or, if it has none to speak of, its words in any order. */
function gistOf(win: Win): string {
  const texts = proseOf(win);
  const numbers = texts.flatMap(numbersIn);
  return String(distinct<unknown>(numbers.length > 1 ? numbers : tokensOf(texts.join(" ").toLowerCase())).sort());
}

/** Tasks of the largest split that stand in another in other words, with the same answer. */
export function findReworded({ rows, wins, samples }: Pick<Sweep, "rows" | "wins" | "samples">): Detection | undefined {
  const gists = new Map([...wins, ...samples].map((win) => [win.task.name, gistOf(win)]));
  const known = rows.filter(({ name }) => gists.get(name));
  const keyOf = ({ name, answer }: Row): string => `${gists.get(name)} ${answer}`;
  const [largest = [], ...others] = distinct(known.map(({ group }) => group))
    .map((group) => known.filter((row) => row.group === group))
    .sort((a, b) => b.length - a.length);
  const twinOf = (row: Row): Row | undefined =>
    largest.find((other) => other.seen !== row.seen && keyOf(other) === keyOf(row));
  const rest = others.flat();
  const reworded = rest.filter(twinOf);
  // Several questions on one passage share its numbers, and may share a common answer.
  const hasRareAnswers = matchRate(known.map(({ answer }) => answer)) < RARE;
  const chance = Math.min(
    (largest.filter(twinOf).length + 1) / largest.length,
    hasRareAnswers ? chanceByNumbers([...wins, ...samples], largest.length) : 1,
  );
  const [first] = reworded;
  if (!first || reworded.length < Math.max(LEAST_TASKS, ABOVE_CHANCE * chance * rest.length)) return undefined;
  return {
    code: "tasks.overlap",
    level: "fault",
    tasks: reworded.map(({ name }) => name),
    rate: { wins: reworded.length, played: known.length },
    data: { example: [first.name, `${twinOf(first)?.name} in other words`] },
  };
}

/** With no oracle, two tasks have the same answer if what trial found for one also wins the other. */
export async function findRewordedByTrial(
  { grading }: Study,
  runner: Runner,
  sweep: Sweep,
  wins: Win[],
): Promise<Detection | undefined> {
  if (wins.length === 0 || matchRate(wins.map(({ episode }) => JSON.stringify(episode.actions))) >= RARE)
    return undefined;
  const solved = new Map(wins.map((win) => [gistOf(win), win.episode.actions]));
  const answers = new Map<string, string>();
  const samples = await runner.map([...firstOf(sweep.tasks(), MAX_LOOKS)], async (task): Promise<Win> => {
    const episode = await runner.play(task, (soFar) =>
      replaying(solved.get(gistOf({ task, episode: soFar })) ?? [])(soFar),
    );
    if (grading.isWin(episode)) answers.set(task.name, JSON.stringify(episode.actions));
    return { task, episode };
  });
  const rows = sweep.rows.map((row) => ({ ...row, answer: answers.get(row.name) ?? row.name }));
  return findReworded({ rows, wins: [], samples });
}
