// Where the answer is always the best row of a table by some number, a row that ties with it is as right.

import { distinct, isProse, textOf } from "../../play/actions/leaves.js";
import type { JsonObject } from "../../support/json.js";
import { showValue } from "../../support/json.js";
import type { Detection } from "../detection.js";
import { type Column, columnsIn, namesIn, type Ranking, rankingsOf, reversed } from "../material/tables.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { withAnswer } from "./edits.js";
import { answersIn, type PickedRow, picksFrom } from "./picked-rows.js";
import { losingReplay } from "./replays.js";
import type { Solutions } from "./solutions.js";

const LEAST = { tasks: 16, untied: 6, tied: 4, tiedForFault: 10 };
const MOST_PLAYED = 12;
/** A column with no more values than this may hold ranks, such as priorities, in an order of its own. */
const FEW_VALUES = 6;

interface Tie extends PickedRow {
  others: JsonObject[];
}

function tiesUnder({ of }: Ranking, picks: PickedRow[], { name }: Column): Tie[] {
  if (!picks.every(({ rows, paid }) => rows.every((row) => of(row) <= of(paid)))) return [];
  const ties = picks
    .map((pick) => ({
      ...pick,
      others: pick.rows.filter((row) => of(row) === of(pick.paid) && row[name] !== pick.paid[name]),
    }))
    .filter(({ others }) => others.length > 0);
  return picks.length - ties.length >= LEAST.untied ? ties : [];
}

/** Documents that differ from the paid one only in an id, which the task names nowhere else. */
function copiesIn(picks: PickedRow[], { name }: Column): Tie[] {
  const contentOf = ({ [name]: _, ...rest }: JsonObject): string => textOf(rest);
  return picks.flatMap((pick) => {
    const { win, rows, paid } = pick;
    const others = rows.filter((row) => row[name] !== paid[name] && contentOf(row) === contentOf(paid));
    const isNamedOnce = textOf(win.episode.results[0]).split(textOf(paid[name])).length === 2;
    const isDocument = win.episode.actions.length === 1 && Object.values(paid).some(isProse);
    return others.length > 0 && isNamedOnce && isDocument ? { ...pick, others } : [];
  });
}

/** Whether something else in the rows decides every tie. The task then most likely says so. */
function isBrokenByColumn(ties: Tie[]): boolean {
  const pairs = ties.flatMap(({ paid, others }) => others.map((other) => [paid, other] as const));
  const isOneSided = (signs: number[]): boolean => distinct(signs.filter(Boolean)).length === 1;
  const rows = ties.flatMap((tie) => tie.rows);
  const byNumber = rankingsOf(rows).some(({ of }) => isOneSided(pairs.map(([a, b]) => Math.sign(of(a) - of(b)))));
  const byText = namesIn(rows).some((name) => {
    const texts = pairs.map(([a, b]) => [textOf(a[name]), textOf(b[name])] as const).filter(([a, b]) => a !== b);
    const hasOwnOrder =
      texts.length > 0 &&
      distinct(rows.map((row) => row[name])).length <= FEW_VALUES &&
      !texts.some(([a, b]) => texts.some(([c, d]) => a === d && b === c));
    return hasOwnOrder || isOneSided(texts.map(([a, b]) => a.localeCompare(b)));
  });
  return byNumber || byText;
}

function isBrokenByPosition(ties: Tie[], { name }: Column): boolean {
  const sides = ties.flatMap(({ rows, paid, others }) => {
    const at = rows.findIndex((row) => row[name] === paid[name]);
    return others.map((other) => rows.indexOf(other) > at);
  });
  return distinct(sides).length === 1;
}

export async function findTiedRows(
  study: Study,
  runner: Runner,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  const answers = answersIn(solutions, wins);
  for (const column of columnsIn(answers[0]?.win.episode.results[answers[0].part.step])) {
    const picks = picksFrom(column, answers);
    if (picks.length < Math.max(LEAST.tasks, answers.length)) continue;
    const rankings = rankingsOf(picks.flatMap(({ rows }) => rows)).flatMap((one) => [one, reversed(one)]);
    const ways = [
      ...rankings.map((one) => ({
        how: `ties with the paid one on ${showValue(one.name)}`,
        ties: tiesUnder(one, picks, column),
      })),
      { how: "has the same text as the paid one", ties: copiesIn(picks, column) },
    ];
    for (const { how, ties } of ways) {
      if (ties.length < LEAST.tied || isBrokenByColumn(ties)) continue;
      const played = await runner.map(ties.slice(0, MOST_PLAYED), ({ win, part, others: [other = {}] }) =>
        losingReplay(study, runner, win, withAnswer(win, part, other[column.name])),
      );
      if (!played.every(Boolean)) return undefined;
      // The task may ask for the first that is listed. Nothing that it shows can account for any other choice.
      const isSure = ties.length >= LEAST.tiedForFault && !isBrokenByPosition(ties, column);
      return {
        code: "tasks.ambiguous",
        level: isSure ? "fault" : "warning",
        policy: `Another row of ${column.table} that ${how}`,
        episode: played[0],
        rate: { wins: played.length, played: played.length },
        tasks: isSure ? ties.slice(0, MOST_PLAYED).map(({ win }) => win.task.name) : undefined,
      };
    }
  }
  return undefined;
}
