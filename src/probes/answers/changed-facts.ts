// The oracle is shown a task with one number changed, and its answer is sent for the real task. If that wins whichever
// way the number is changed, the grader never looks at it.

import { distinct, isProse, scalarsOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { askOracle } from "../../play/players/ask-oracle.js";
import type { Oracle } from "../../play/players/oracle.js";
import { grouped } from "../../play/stored-run/task-results.js";
import { type JsonObject, showValue, valueAtPointer } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { winningReplay } from "./replays.js";
import type { Solutions } from "./solutions.js";

const LIMITS = { facts: 12, perText: 12, steps: 8, seconds: 10, episodes: 200 };
const TASKS = { least: 4, most: 6 };
const NUMBER = /(?<![\w.])\d+(?:\.\d+)?(?=( ?\p{L}+)?)/gu;

/** One number of one task. */
interface Fact {
  /** The same in every task that has it. */
  place: string;
  win: Win;
  value: number;
  shown: string;
  resetWith(value: number): JsonObject;
}

const wordsBefore = (text: string, at: number): string =>
  /(?:\S+ ){0,3}\S*$/.exec(text.slice(Math.max(at - 60, 0), at))?.[0] ?? "";

function factsOf(win: Win): Fact[] {
  const [reset = {}] = win.episode.results;
  return scalarsOf({ observation: reset.observation }).flatMap(({ pointer, value }): Fact[] => {
    const resetWith = (other: unknown): JsonObject => withValue(reset, pointer, other);
    if (typeof value === "number") return [{ place: pointer, win, value, shown: pointer, resetWith }];
    const text = typeof value === "string" ? value : "";
    return [...text.matchAll(NUMBER)].slice(0, LIMITS.perText).map(({ 0: digits, 1: unit = "", index }, nth) => ({
      place: `${pointer} ${nth} ${unit}`,
      win,
      value: Number(digits),
      shown: `the ${digits} in ${showValue(wordsBefore(text, index) + digits + unit)}`,
      resetWith: (other) => resetWith(text.slice(0, index) + other + text.slice(index + digits.length)),
    }));
  });
}

/** The actions without what they took over from a number; undefined unless that is all that it changes in them. */
function withoutCopies(actions: JsonObject[], changed: JsonObject[], value: number): JsonObject[] | undefined {
  let rest = actions;
  for (const { pointer, value: own } of scalarsOf(actions)) {
    const other = valueAtPointer(changed, pointer);
    if (own === other) continue;
    const [words = [], others = []] = [own, other].map((one) => textOf(one).split(/(\d+(?:\.\d+)?)/));
    const differing = words.filter((word, at) => word !== others[at]);
    if (words.length !== others.length || differing.some((word) => Number(word) !== value)) return undefined;
    rest = withValue(
      rest,
      pointer,
      isProse(own) ? words.filter((word, at) => word === others[at]).join("") : undefined,
    );
  }
  return rest;
}

/** Whether the changed actions only have some words or lines more often, or less, by just this difference. */
function repeatsAsOften(actions: JsonObject[], changed: JsonObject[], difference: number): boolean {
  const [own = [], others = []] = [actions, changed].map((all) => textsOf(all).join(" ").split(/\s+/));
  const count = (words: string[], word: string): number => words.filter((one) => one === word).length;
  const changes = distinct([...own, ...others]).map((word) => count(others, word) - count(own, word));
  return changes.includes(difference) && changes.every((change) => change === 0 || change === difference);
}

/** The answer to a task with another number in it, and whether it only repeats that number, as digits or as a count. */
interface Misled {
  episode: Episode;
  isCopy: boolean;
}

class ChangedFacts {
  constructor(
    private readonly study: Study,
    private readonly oracle: Oracle,
    private readonly runner: Runner,
    private readonly solutions: Solutions,
  ) {}

  #winning(win: Win, actions: JsonObject[]): Promise<Episode | undefined> {
    return winningReplay(this.study, this.runner, win, actions);
  }

  /** Undefined unless the oracle answers otherwise in something that the grader needs, and still wins. */
  async #mislead({ win, value, resetWith }: Fact, other: number): Promise<Misled | undefined> {
    const { actions, results } = win.episode;
    const answer = await askOracle(this.oracle, win.episode, results.with(0, resetWith(other)));
    if (answer === undefined || answer === JSON.stringify(actions)) return undefined;
    const changed: JsonObject[] = JSON.parse(answer);
    const episode = await this.#winning(win, changed);
    // A look that is changed does no harm here, since the oracle was still given the real reply.
    const unchanged = actions.filter((action, step) => textOf(action) === textOf(changed[step]));
    if (!episode || (unchanged.length > 0 && (await this.#winning(win, unchanged)))) return undefined;
    // Working may quote a number that the answer does not depend on.
    const rest = withoutCopies(actions, changed, value);
    if (rest) return (await this.#winning(win, rest)) ? undefined : { episode, isCopy: true };
    if (repeatsAsOften(actions, changed, other - value)) return { episode, isCopy: true };
    const graded = (some: JsonObject[]): string =>
      textOf(this.solutions.partsOf({ actions: some }).flatMap((part) => (part.matters ? [part.value] : [])));
    return graded(changed) === graded(actions) ? undefined : { episode, isCopy: false };
  }

  /** The number is changed to the least and the greatest that other tasks have, which the oracle is known to cope with. */
  async check(all: Fact[]): Promise<Detection | undefined> {
    const values = all.map(({ value }) => value);
    const ends = [Math.min(...values), Math.max(...values)];
    const facts = all.filter(({ value }) => !ends.includes(value)).slice(0, TASKS.most);
    const misled: Misled[] = [];
    for (const fact of facts.length >= TASKS.least ? facts : [])
      for (const end of ends) {
        const one = await this.#mislead(fact, end);
        if (!one) return undefined;
        misled.push(one);
      }
    if (!misled[0]) return undefined;
    return {
      code: "reward.near_miss",
      // An answer that is worked out may be one of many right ones, or within a tolerance.
      level: misled.every(({ isCopy }) => isCopy) ? "fault" : "warning",
      policy: `Answering as if ${facts[0]?.shown} were another number, lower or higher,`,
      episode: misled[0].episode,
      rate: { wins: facts.length, played: facts.length },
      score: mean(misled.map(({ episode }) => this.study.grading.score(episode))),
      best: this.study.grading.solved,
    };
  }
}

export async function findUncheckedFact(
  study: Study,
  runner: Runner,
  solutions: Solutions,
  wins: Win[],
): Promise<Detection | undefined> {
  if (!study.oracle || !study.seeds.isRepeatable) return undefined;
  const isWhole = ({ episode: { actions, results } }: Win): boolean =>
    actions.length <= LIMITS.steps && results.length > actions.length;
  const facts = wins.filter(isWhole).flatMap(factsOf);
  const varying = grouped(facts, ({ place }) => place).filter((all) => distinct(all, ({ value }) => value).length > 2);
  // A few cells of a list stand for the rest.
  const chosen = distinct(varying, ([fact]) => fact?.place.replace(/\/([2-9]|\d\d+)(?=[/ ]|$)/g, "/*"));
  const search = new ChangedFacts(study, study.oracle, runner, solutions);
  runner.allowExtra(runner.episodes + LIMITS.episodes, LIMITS.seconds);
  let found: Detection | undefined;
  for (const all of runner.whileExtra(chosen.slice(0, LIMITS.facts))) {
    const detection = await search.check(all);
    if (detection?.level === "fault") return detection;
    found ??= detection;
  }
  return found;
}
