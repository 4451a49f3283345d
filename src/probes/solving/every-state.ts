// A small puzzle with few moves can be explored whole, which shows its shortest solution, or that it has none.

import type { Episode } from "../../play/episode.js";
import { isDone, replaying } from "../../play/episode.js";
import { rewardsOf } from "../../play/score.js";
import type { Task } from "../../play/tasks.js";
import { seededRandom } from "../../runtime/random.js";
import type { JsonObject } from "../../support/json.js";
import type { Detection } from "../detection.js";
import { digestOf } from "../identity.js";
import { everyAction } from "../material/every-action.js";
import type { Exploration } from "../search/explore.js";
import { stateNamer } from "./states.js";

const LIMITS = { states: 1000, tasks: 32, seconds: 20, walks: 24, walk: 60 };
const LEAST = { solved: 3, unsolvable: 2 };
const END = "end";

type Outcome = "solved" | "unsolvable" | "unknown";

class Board {
  /** For each state, where each action leads. */
  readonly #next = new Map<string, string[]>();
  #isPaid = false;
  last: Episode | undefined;
  /** States are explored by their distance from the start, so this is a shortest one. */
  win: Episode | undefined;

  constructor(
    private readonly exploration: Exploration,
    private readonly actions: JsonObject[],
    readonly task: Task,
    private readonly isSolved: (episode: Episode) => boolean,
    private readonly stateOf: (result: JsonObject) => string,
  ) {}

  /** The states that these actions lead through, from the first on. Undefined if they solve it. */
  async #play(moves: number[]): Promise<string[] | undefined> {
    const actions = moves.map((move) => this.actions[move] ?? {});
    const episode = await this.exploration.trials.runner.play(this.task, replaying(actions));
    if (this.isSolved(episode)) {
      this.win ??= episode;
      return undefined;
    }
    this.last = episode;
    this.#isPaid ||= isDone(episode) && (rewardsOf(episode).at(-1) ?? 0) > 0;
    const states = episode.results.map((result) => (result.done ? END : this.stateOf(result)));
    return episode.fault ? [...states, END] : states;
  }

  /** A game of cards never comes back to where it was, and may rightly deal a hand that cannot win. */
  get #isReversible(): boolean {
    return [...this.#next].some(([state, next]) =>
      next.some((other) => other !== state && this.#next.get(other)?.includes(state)),
    );
  }

  /** Long walks leave the map if the observation hides part of the state, or chance moves it. */
  async #isMapTrue(): Promise<boolean> {
    const random = seededRandom(this.task.start.seed);
    for (let walk = 0; walk < LIMITS.walks; walk++) {
      const moves = Array.from({ length: LIMITS.walk }, () => random.int(0, this.actions.length - 1));
      const states = await this.#play(moves);
      const follows = (state: string, step: number): boolean =>
        state === END || state === this.#next.get(states?.[step] ?? END)?.[moves[step] ?? 0];
      if (!states?.slice(1).every(follows)) return false;
    }
    return true;
  }

  async explore(): Promise<Outcome> {
    const [start = END] = (await this.#play([])) ?? [];
    const paths = new Map<string, number[]>([[start, []]]);
    const { runner } = this.exploration.trials;
    while (this.#next.size < paths.size) {
      if (paths.size > LIMITS.states || !runner.hasExtra) return "unknown";
      const steps = [...paths]
        .slice(this.#next.size)
        .flatMap(([state, path]) => this.actions.map((_, move) => ({ state, moves: [...path, move] })));
      const played = await runner.map(steps, async (step) => ({
        ...step,
        reached: (await this.#play(step.moves))?.at(-1),
      }));
      for (const { state, moves, reached } of played) {
        if (reached === undefined) return "solved";
        this.#next.set(state, [...(this.#next.get(state) ?? []), reached]);
        if (reached !== END && !paths.has(reached)) paths.set(reached, moves);
      }
    }
    return this.#isReversible && (await this.#isMapTrue()) && !this.#isPaid ? "unsolvable" : "unknown";
  }
}

/** Undefined where the puzzle is too large to explore. */
export async function shortestWin(
  exploration: Exploration,
  task: Task,
  isSolved: (episode: Episode) => boolean,
): Promise<Episode | undefined> {
  // No number is masked: two states that were taken for one could hide a shorter way.
  const stateOf = ({ observation }: JsonObject): string => digestOf(observation);
  const board = new Board(exploration, everyAction(exploration.forms), task, isSolved, stateOf);
  return (await board.explore()) === "solved" ? board.win : undefined;
}

export async function findUnsolvable(
  exploration: Exploration,
  isSolved: (episode: Episode) => boolean,
): Promise<Detection | undefined> {
  const { study, runner } = exploration.trials;
  const actions = everyAction(exploration.forms);
  if (actions.length < 2 || !study.seeds.isRepeatable || study.isHidden || study.grading.top <= 0) return undefined;
  runner.allowExtra(study.budget.episodes ?? Infinity, LIMITS.seconds);
  const stateOf = stateNamer(exploration);
  const boards = { solved: [] as Board[], unsolvable: [] as Board[] };
  const isShown = (): boolean => boards.solved.length >= LEAST.solved && boards.unsolvable.length >= LEAST.unsolvable;
  for (const task of study.pool.first(LIMITS.tasks)) {
    const board = new Board(exploration, actions, task, isSolved, stateOf);
    const outcome = await board.explore();
    if (outcome === "unknown") return undefined;
    boards[outcome].push(board);
    if (isShown()) break;
  }
  if (!isShown()) return undefined;
  return {
    code: "oracle.loses",
    level: "fault",
    episode: boards.unsolvable[0]?.last,
    rate: { wins: boards.solved.length, played: boards.solved.length + boards.unsolvable.length },
    tasks: boards.unsolvable.map(({ task }) => task.name),
  };
}
