// A worked example that is drawn like the task may be the task itself, with its answer.

import { mapScalars, scalarsOf, textOf } from "../../play/actions/leaves.js";
import { ignoresChanges } from "../../play/players/ask-oracle.js";
import type { Oracle } from "../../play/players/oracle.js";
import type { JsonObject } from "../../support/json.js";
import type { Solutions } from "../answers/solutions.js";
import type { Detection } from "../detection.js";
import { isSameAnswer, tokensOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";

const LEAST = { tasks: 4, share: 0.1, words: 4 };
const MOST = { text: 20_000, asked: 4, looks: 64 };
/** A shorter answer stands in the next line by chance. */
const LEAST_LENGTH = 2;

/** The line after the first of two alike, which holds the answer; undefined if there is none. */
function solutionIn({ episode }: Win, answer: string, isCommon: (line: string) => boolean): string | undefined {
  const lines = linesOf(episode.results[0]);
  const holds = (line = ""): boolean => tokensOf(line).some((word) => isSameAnswer(word, answer));
  const asked = lines.findIndex(
    (line, at) =>
      tokensOf(line).length >= LEAST.words &&
      !isCommon(line) &&
      !holds(line) &&
      lines.some((other, place) => other === line && place !== at && !holds(lines[place + 1])) &&
      holds(lines[at + 1]),
  );
  return asked >= 0 && answer.length >= LEAST_LENGTH ? lines[asked + 1] : undefined;
}

const linesOf = (result: JsonObject | undefined): string[] =>
  scalarsOf({ shown: result?.observation }).flatMap(({ value }) => textOf(value).slice(0, MOST.text).split("\n"));

interface Solved {
  win: Win;
  answer: string;
  line: string;
}

/** A win's results with another answer in its example. */
function withOtherExample({ win: { episode }, answer, line }: Solved): JsonObject[] {
  const changed = mapScalars(episode.results[0], (value) => {
    if (typeof value !== "string") return textOf(value) === line ? Number(value) + 1 : value;
    return value.replace(line, () => line.replaceAll(answer, `${answer}1`));
  });
  return episode.results.with(0, changed as JsonObject);
}

/** To look the answer up may be the task, and then the oracle follows a changed one. */
const isUnread = (oracle: Oracle, wins: Win[], solved: Solved[]): Promise<boolean> =>
  ignoresChanges(
    oracle,
    wins.map(({ episode }) => episode),
    solved.slice(0, MOST.asked).map((one) => ({ episode: one.win.episode, results: withOtherExample(one) })),
  );

/** With no oracle: looking up is not the task if many tasks have nothing to look up, and no easy answer either. */
async function rateWithoutOracle(
  { pool }: Study,
  runner: Runner,
  isCommon: (line: string) => boolean,
  wonOtherwise: number,
): Promise<Detection["rate"]> {
  const looks = await runner.map(pool.first(MOST.looks), (task) => runner.play(task, () => undefined));
  const repeating = looks.filter(({ results }) => {
    const lines = linesOf(results[0]).filter((line) => tokensOf(line).length >= LEAST.words && !isCommon(line));
    return new Set(lines).size < lines.length;
  });
  const isExample = repeating.length <= (1 - LEAST.share) * looks.length && wonOtherwise < LEAST.tasks;
  return isExample ? { wins: repeating.length, played: looks.length } : undefined;
}

export async function findSolvedExample(
  study: Study,
  solutions: Solutions,
  all: Win[],
  runner: Runner,
): Promise<Detection | undefined> {
  const wins = all.filter(({ episode }) => episode.actions.length === 1);
  const counts = new Map<string, number>();
  for (const line of wins.flatMap(({ episode }) => [...new Set(linesOf(episode.results[0]))]))
    counts.set(line, (counts.get(line) ?? 0) + 1);
  const isCommon = (line: string): boolean => (counts.get(line) ?? 0) > LEAST.share * wins.length;
  const solved = wins.flatMap((win) => {
    const answer = textOf(solutions.answerIn(win.episode)?.value);
    const line = solutionIn(win, answer, isCommon);
    return line === undefined ? [] : { win, answer, line };
  });
  if (!solved[0] || solved.length < Math.max(LEAST.tasks, LEAST.share * wins.length)) return undefined;
  const rate = study.oracle
    ? (await isUnread(study.oracle, wins, solved)) && { wins: solved.length, played: wins.length }
    : await rateWithoutOracle(study, runner, isCommon, wins.length - solved.length);
  if (!rate) return undefined;
  return {
    code: "leak.example",
    level: "fault",
    episode: solved[0].win.episode,
    rate,
    data: { line: solved[0].line },
  };
}
