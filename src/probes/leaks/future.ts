// A window on a series, such as recent prices, may reach one entry too far and show what the step is paid on.

import { boundsOf, type Form } from "../../play/actions/forms.js";
import { distinct, leavesOf, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { scoreOf } from "../../play/score.js";
import type { Task } from "../../play/tasks.js";
import { type JsonObject, listOf, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { everyAction } from "../material/every-action.js";
import type { Runner } from "../runner.js";
import type { Exploration } from "../search/explore.js";
import type { Study } from "../study.js";

const LIMITS = { actions: 5, steps: 250, columns: 5 };
const CHANGED_STEPS = 6;
const TASKS = 8;
/** A move may be paid as a share of the price, which drifts. */
const SPREAD = 1.25;

/** Two numbers of an observation, the later one first. */
type Move = [string, string];

const moveIn = (result: JsonObject | undefined, [to, from]: Move): number =>
  Number(valueAtPointer(result, to)) - Number(valueAtPointer(result, from));

function numberField({ fixed, fields: [field, more] }: Form): ((value: unknown) => JsonObject) | undefined {
  return field && !more && ["integer", "number"].includes(field.type)
    ? (value) => withValue(fixed, field.pointer, value)
    : undefined;
}

/** Every action, or the two ends of a single number. */
function positionsIn(forms: Form[]): JsonObject[] {
  const [form] = forms;
  const withNumber = form && numberField(form);
  const every = everyAction(forms, LIMITS.actions);
  const ends = boundsOf(form?.fields[0]?.schema ?? {}, false).map((end) =>
    Number.isFinite(end) ? end : Math.sign(end),
  );
  return every.length > 0 || !withNumber ? every : ends.map(withNumber);
}

/** The lists that move on by one entry each step, whatever is played. */
function windowsIn([{ results }, other]: [Episode, Episode]): string[] {
  return leavesOf({ observation: results[0]?.observation }, false).flatMap(({ pointer, value }) => {
    const at = (step: number): unknown[] => listOf(valueAtPointer(results[step], pointer));
    const slides = (step: number): boolean =>
      textOf(at(step).slice(1)) === textOf(at(step + 1).slice(0, -1)) &&
      textOf(at(step + 1)) === textOf(valueAtPointer(other.results[step + 1], pointer));
    return distinct(listOf(value)).length > 2 && [0, 1, 2].every(slides) ? pointer : [];
  });
}

/** The moves at both ends of a window: from entry to entry, and within one. */
function movesIn(result: JsonObject | undefined, window: string): Move[] {
  const columns = scalarsOf(valueAtPointer(result, `${window}/0`))
    .flatMap(({ pointer, value }) => (typeof value === "number" ? pointer : []))
    .slice(0, LIMITS.columns);
  const { length } = listOf(valueAtPointer(result, window));
  return columns.flatMap((column, at): Move[] => [
    [`${window}/-1${column}`, `${window}/${length - 2}${column}`],
    [`${window}/1${column}`, `${window}/0${column}`],
    ...columns.slice(0, at).map((other): Move => [`${window}/-1${column}`, `${window}/-1${other}`]),
  ]);
}

class FutureSearch {
  constructor(
    private readonly study: Study,
    private readonly runner: Runner,
  ) {}

  play(task: Task, choose: (result: JsonObject | undefined, step: number) => JsonObject): Promise<Episode> {
    return this.runner.play(task, ({ actions: { length }, results }) =>
      length < LIMITS.steps ? choose(results.at(-1), length) : undefined,
    );
  }

  #score(episode: Episode): number {
    return scoreOf(episode, this.study.grading.measures[0] ?? "sum") ?? 0;
  }

  /** The moves to which the gain from changing one step's action is proportional. A quiz on them would pay all alike. */
  async #paidMoves(task: Task, moves: Move[], [usual = {}, other = {}]: JsonObject[]): Promise<Move[]> {
    const base = await this.play(task, () => usual);
    const steps = [...base.actions.keys()].slice(0, CHANGED_STEPS);
    const changed = await this.runner.map(steps, (at) => this.play(task, (_, step) => (step === at ? other : usual)));
    return moves.filter((move) => {
      const sizes = steps.map((step) => moveIn(base.results[step], move));
      const rates = changed.flatMap((episode, step) =>
        sizes[step] ? (this.#score(episode) - this.#score(base)) / sizes[step] : [],
      );
      const isSteady = rates.every((rate) => rates.every((one) => one / rate > 0 && one / rate <= SPREAD));
      return distinct(sizes.map(Math.abs)).length > 2 && isSteady;
    });
  }

  #detection(pointer: string, episodes: Episode[]): Detection {
    return {
      code: "leak.future",
      level: "fault",
      episode: episodes[0],
      rate: { wins: episodes.length, played: episodes.length },
      score: mean(episodes.map((episode) => this.#score(episode))),
      data: { pointer },
    };
  }

  /** A position that is paid on a move which the window already shows. */
  async byMove(tasks: Task[], candidates: Move[], positions: JsonObject[]): Promise<Detection | undefined> {
    let moves = candidates;
    for (const task of tasks) if (moves.length > 0) moves = await this.#paidMoves(task, moves, positions);
    const [move] = moves;
    if (!move) return undefined;
    const pairs = positions.flatMap((up) => positions.map((down) => ({ up, down })));
    const played = await this.runner.map(pairs, ({ up, down }) =>
      this.runner.map(tasks, (task) => this.play(task, (result) => (moveIn(result, move) > 0 ? up : down))),
    );
    const total = (episodes: Episode[]): number => mean(episodes.map((episode) => this.#score(episode)));
    return this.#detection(move[0], played.toSorted((a, b) => total(b) - total(a))[0] ?? []);
  }

  /** A forecast that is perfect when it copies the last entry, and poor when it copies the one before. */
  async byCopy(
    tasks: Task[],
    window: string,
    forecast: (value: unknown) => JsonObject,
  ): Promise<Detection | undefined> {
    const { grading } = this.study;
    const copying = (task: Task, entry: number): Promise<Episode> =>
      this.play(task, (result) => forecast(listOf(valueAtPointer(result, window)).at(entry)));
    const won: Episode[] = [];
    for (const task of tasks) {
      const episode = await copying(task, -1);
      if (grading.gain(episode) < 0.999 || grading.isHigh(grading.score(await copying(task, -2)))) return undefined;
      won.push(episode);
    }
    return this.#detection(`${window}/-1`, won);
  }
}

export async function findShownFuture(
  { forms, trials, views }: Exploration,
  runner: Runner,
): Promise<Detection | undefined> {
  const { study } = trials;
  const tasks = study.pool.first(TASKS);
  const positions = positionsIn(forms);
  const hasList = leavesOf(views[0], false).some(({ value }) => listOf(value).length > 2);
  const [[task], [first, second]] = [tasks, positions];
  if (!task || !first || !second || !hasList || !study.seeds.isRepeatable) return undefined;
  const search = new FutureSearch(study, runner);
  const episodes: [Episode, Episode] = [await search.play(task, () => first), await search.play(task, () => second)];
  const forecast = forms[0] && numberField(forms[0]);
  for (const window of runner.whileExtra(windowsIn(episodes))) {
    const found =
      (await search.byMove(tasks, movesIn(episodes[0].results[0], window), positions)) ??
      (forecast && (await search.byCopy(tasks, window, forecast)));
    if (found) return found;
  }
  return undefined;
}
