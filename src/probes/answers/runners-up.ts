// Partial credit for picking a row should fall as the pick gets worse. An oracle that is shown the table without the
// right row names the next best.

import { distinct, textOf, withValue } from "../../play/actions/leaves.js";
import { replaying } from "../../play/episode.js";
import { askOracle } from "../../play/players/ask-oracle.js";
import { listOf, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { type Column, columnsIn } from "../material/tables.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { withAnswer } from "./edits.js";
import { answersIn, type PickedRow, picksFrom } from "./picked-rows.js";
import type { Solutions } from "./solutions.js";

const TASKS = 8;
const ROWS = { least: 4, most: 16 };

/** The wrong pick that earns most, if the next best row earns least of all. */
async function overpaidPick(study: Study, runner: Runner, column: Column, { win, part, rows, paid }: PickedRow) {
  const { grading, oracle } = study;
  const wrong = rows.filter((row) => row !== paid && row[column.name] !== paid[column.name]).slice(0, ROWS.most);
  const played = await runner.map(wrong, (row) =>
    runner.play(win.task, replaying(withAnswer(win, part, row[column.name]))),
  );
  const scores = played.map((episode) => grading.score(episode));
  if (!oracle || distinct(scores).length < ROWS.least - 1) return undefined;
  const [first = {}, ...rest] = win.episode.results;
  const others = listOf(valueAtPointer(first, column.table)).filter(
    (row) => valueAtPointer(row, `/${column.name}`) !== paid[column.name],
  );
  const answer = await askOracle(oracle, win.episode, [withValue(first, column.table, others), ...rest]);
  const next = played.findIndex(({ actions }) => textOf(actions) === answer);
  return scores[next] === Math.min(...scores)
    ? { episode: played[scores.indexOf(Math.max(...scores))], most: Math.max(...scores), least: Math.min(...scores) }
    : undefined;
}

export async function findMisorderedCredit(
  study: Study,
  runner: Runner,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  const answers = answersIn(solutions, wins.slice(0, TASKS)).filter(({ win }) => win.episode.actions.length === 1);
  const column = columnsIn(answers[0]?.win.episode.results[0]).find((one) => picksFrom(one, answers).length === TASKS);
  if (!column || !study.seeds.isRepeatable || !runner.hasExtra) return undefined;
  const found = [];
  for (const pick of picksFrom(column, answers)) {
    const overpaid = await overpaidPick(study, runner, column, pick);
    if (!overpaid) return undefined;
    found.push(overpaid);
  }
  return {
    code: "reward.misordered",
    level: "fault",
    episode: found[0]?.episode,
    rate: { wins: found.length, played: found.length },
    score: mean(found.map(({ most }) => most)),
    control: mean(found.map(({ least }) => least)),
    data: { pointer: column.table },
  };
}
