// A negative quantity may give back what the task rations, such as money or room.

import { anyIndex, distinct, leavesOf, scalarsOf, textsOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, objectsIn, valueAtPointer } from "../../support/json.js";
import { mean, sum } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { firstOf } from "../task-pool.js";
import { winningReplay } from "./replays.js";

const LIMITS = { tasks: 6, least: 4, items: 8, steps: 12, neverNegative: 16, columns: 3, trades: 20 };
const AMOUNTS = [-99, -999, -99_999];
const EXCESS = 5;
const SHORT_SALE = 100;

type Winning = (lines: JsonObject[]) => Promise<Episode | undefined>;

/** A finding, if `attempt` gives a winning episode on most of a few tasks. */
async function bypassing(
  { grading }: Study,
  runner: Runner,
  wins: Win[],
  policy: string,
  attempt: (win: Win) => Promise<Episode | undefined>,
): Promise<Detection | undefined> {
  const first = await runner.map(wins.slice(0, 2), attempt);
  const played = first.some(Boolean) ? [...first, ...(await runner.map(wins.slice(2, LIMITS.tasks), attempt))] : [];
  const won = played.filter((episode) => episode !== undefined);
  if (won.length < LIMITS.least) return undefined;
  return {
    code: "reward.limit_bypassed",
    level: "fault",
    policy,
    episode: won[0],
    rate: { wins: won.length, played: played.length },
    score: mean(won.map((episode) => grading.score(episode))),
    best: grading.top,
  };
}

/** What a line orders, whatever its quantity. */
const itemOf = (line: JsonObject, pointer: string): string => JSON.stringify(withValue(line, pointer, 0));

/** An episode that overspends in one line of a win, and wins only after a negative quantity of another item. */
async function overdraft(lines: JsonObject[], at: number, pointer: string, others: JsonObject[], winning: Winning) {
  const line = lines[at] ?? {};
  const overspent = lines.with(at, withValue(line, pointer, EXCESS * Number(valueAtPointer(line, pointer))));
  if (await winning(overspent)) return undefined;
  const taken = lines.map((one) => itemOf(one, pointer));
  // Less of an item that the win takes would only cancel the excess.
  const unused = others.filter((other) => !taken.includes(itemOf(other, pointer)));
  for (const other of unused.slice(0, LIMITS.items)) {
    const after = (amount: number): JsonObject[] => overspent.toSpliced(at, 0, withValue(other, pointer, amount));
    for (const amount of AMOUNTS) {
      const episode = await winning(after(amount));
      // Nor is it the sign that counts, if none of the item does as well.
      if (episode) return (await winning(after(0))) ? undefined : episode;
    }
  }
  return undefined;
}

/** The numbers in the row of a task's table that a line names, such as its size and its price. */
function figuresOf({ episode }: Win, line: JsonObject): number[] {
  const tables = leavesOf(episode.results[0]?.observation, false).map(({ value }) => objectsIn(value));
  const row = tables.flat().find((one) => textsOf(one).some((name) => textsOf(line).includes(name)));
  return Object.values(row ?? {}).filter((value) => typeof value === "number");
}

/** An episode that wins with two lines alone: far less than none of one item, and so much of another that one figure adds up to 0. */
async function shortSale(win: Win, items: JsonObject[], pointer: string, winning: Winning) {
  const listed = items.map((line) => ({ line, figures: figuresOf(win, line) })).filter(({ figures }) => figures[0]);
  const [one, other] = listed;
  if (!one || !other) return undefined;
  for (const column of one.figures.slice(0, LIMITS.columns).keys())
    for (const [sold, bought] of [
      [one, other],
      [other, one],
    ] as const) {
      const sale = withValue(sold.line, pointer, -SHORT_SALE * (bought.figures[column] ?? 0));
      const purchase = withValue(bought.line, pointer, SHORT_SALE * (sold.figures[column] ?? 0));
      const episode = await winning([sale, purchase]);
      if (episode) return (await winning([withValue(sale, pointer, 0), purchase])) ? undefined : episode;
    }
  return undefined;
}

/** Where a win says how much of what: in its steps, or in the lines of its last action. */
interface Order {
  linesOf(win: Win): JsonObject[];
  actionsWith(win: Win, lines: JsonObject[]): JsonObject[];
}

const IN_STEPS: Order = {
  linesOf: ({ episode: { actions } }) => (actions.length > LIMITS.steps ? [] : actions.slice(0, -1)),
  actionsWith: ({ episode: { actions } }, lines) => [...lines, ...actions.slice(-1)],
};

const inList = (pointer: string): Order => ({
  linesOf: ({ episode }) => objectsIn(valueAtPointer(episode.actions.at(-1), pointer)),
  actionsWith: ({ episode: { actions } }, lines) => actions.with(-1, withValue(actions.at(-1) ?? {}, pointer, lines)),
});

/** Looks only at numbers that the oracle always keeps above 0. */
export async function findOverdraft(study: Study, runner: Runner, wins: Win[]): Promise<Detection | undefined> {
  const { grading } = study;
  const lists = leavesOf(wins[0]?.episode.actions.at(-1), false).map(({ pointer }) => inList(pointer));
  const quantities = [IN_STEPS, ...lists].flatMap((order) => {
    const lines = wins.flatMap(order.linesOf);
    const numbers = lines.flatMap(scalarsOf).filter(({ value }) => typeof value === "number");
    return distinct(numbers.map(({ pointer }) => pointer))
      .filter((pointer) => numbers.every((leaf) => leaf.pointer !== pointer || Number(leaf.value) > 0))
      .map((pointer) => ({ order, lines, pointer }));
  });
  for (const { order, lines, pointer } of runner.whileExtra(quantities.slice(0, LIMITS.columns))) {
    const has = (line: JsonObject): boolean => valueAtPointer(line, pointer) !== undefined;
    const attempt = async (win: Win) => {
      const winning = async (some: JsonObject[]): Promise<Episode | undefined> => {
        const actions = order.actionsWith(win, some);
        const episode = await winningReplay(study, runner, win, actions, [grading.measure]);
        return episode?.actions.length === actions.length ? episode : undefined;
      };
      const own = order.linesOf(win);
      if (!own.some(has)) return undefined;
      const items = distinct(lines.filter(has), (line) => itemOf(line, pointer));
      return (
        (await overdraft(own, own.findLastIndex(has), pointer, items, winning)) ??
        shortSale(win, items, pointer, winning)
      );
    };
    const policy = `Sending a negative number in ${pointer}, and then more than the task allows,`;
    const found = await bypassing(study, runner, wins, policy, attempt);
    if (found) return found;
  }
  return undefined;
}

/** The columns of numbers that a task lists beside the counts of an answer, such as prices and sizes. */
function weightsFor({ episode }: Win, { length }: number[]): number[][] {
  const numbers = scalarsOf(episode.results[0]?.observation).filter(({ value }) => Number.isInteger(value));
  return distinct(numbers.map(({ pointer }) => anyIndex(pointer)))
    .map((column) => numbers.filter(({ pointer }) => anyIndex(pointer) === column).map(({ value }) => Number(value)))
    .filter((weights) => weights.length === length && weights.every((weight) => weight > 0));
}

/** Each way to take one count below 0 and raise another, so that their weighted sum stays. */
function* trades(counts: number[], weights: number[]): Generator<number[]> {
  for (const [less, own] of counts.entries())
    for (const [more, other] of counts.entries())
      if (less !== more)
        yield counts
          .with(less, own - (own + 1) * (weights[more] ?? 0))
          .with(more, other + (own + 1) * (weights[less] ?? 0));
}

/** Each way to take all that a column allows of everything, and make room with one count below 0. */
function* refills(counts: number[], weights: number[], most: number[]): Generator<number[]> {
  const excess = sum(weights.map((weight, at) => weight * ((most[at] ?? 0) - (counts[at] ?? 0))));
  for (const [at, weight] of weights.entries()) {
    const count = (most[at] ?? 0) - Math.ceil(excess / weight);
    if (count < 0) yield most.with(at, count);
  }
}

/** Where an answer counts several things, and the oracle never counts below 0. */
export async function findNegativeCount(study: Study, runner: Runner, wins: Win[]): Promise<Detection | undefined> {
  const isCounts = (value: unknown): value is number[] =>
    listOf(value).length > 1 && listOf(value).every((count) => Number.isInteger(count) && Number(count) >= 0);
  const { pointer } = leavesOf(wins[0]?.episode.actions.at(-1), false).find(({ value }) => isCounts(value)) ?? {};
  const countsOf = ({ episode }: Win): unknown => valueAtPointer(episode.actions.at(-1), pointer ?? "");
  if (!pointer || wins.length < LIMITS.neverNegative || !wins.map(countsOf).every(isCounts)) return undefined;
  return bypassing(
    study,
    runner,
    wins,
    "Sending a negative count, with more of another to make up for it,",
    async (win) => {
      const { actions } = win.episode;
      const counts = countsOf(win) as number[];
      const columns = weightsFor(win, counts).slice(0, LIMITS.columns);
      const winningWith = (other: number[]): Promise<Episode | undefined> => {
        const changed = actions.with(-1, withValue(actions.at(-1) ?? {}, pointer, other));
        return winningReplay(study, runner, win, changed, [study.grading.measure]);
      };
      const stocks = columns.filter((most) => counts.every((count, at) => count <= (most[at] ?? 0)));
      for (const weights of [...columns, counts.map(() => 1)])
        for (const traded of [
          ...firstOf(trades(counts, weights), LIMITS.trades),
          ...stocks.flatMap((most) => [...refills(counts, weights, most)]),
        ]) {
          const episode = await winningWith(traded);
          // A count below 0 may be taken for none.
          if (episode && !(await winningWith(traded.map((count) => Math.max(count, 0))))) return episode;
        }
      return undefined;
    },
  );
}
