// Changes to a win as the oracle played it, before it is cut down: what the oracle bothers to do, the task asks for.

import { isProse, mapScalars, scalarsOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import { showValue } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { PLAIN } from "../leaks/decodings.js";
import { closed, opened } from "../material/embedded.js";
import { placesOf, tokensOf } from "../material/places.js";
import type { Language } from "../material/programs.js";
import { numbersIn } from "../progress.js";
import type { Runner } from "../runner.js";
import { playOnTaskOf, type Study, type Win } from "../study.js";
import type { Part, Solutions } from "./solutions.js";
import { inWrapper } from "./solutions.js";

const TASKS = { most: 12, least: 4 };

/** Pairs of operators, one of which makes a program do the opposite of the other. */
const OPPOSITES = [
  ["ASC", "DESC"],
  ["MAX(", "MIN("],
  ["max(", "min("],
  [" > ", " < "],
  [" >= ", " <= "],
] as const;

interface Edit {
  code: string;
  label: string;
  /** Undefined where it does not apply to a win. */
  actionsFor(win: Win): JsonObject[] | undefined;
}

function swapping([one, other]: readonly [string, string], wins: Win[]): Edit[] {
  const textOfWin = ({ episode }: Win): string => textsOf(episode.actions.at(-1)).filter(isProse).join("\n");
  const holds = (text: string, word: string): boolean =>
    /\w$/.test(word) ? tokensOf(text).includes(word) : text.includes(word);
  // An order that is the same in every task may be the oracle's habit.
  if (
    one === "ASC" &&
    wins.map(textOfWin).every((text) => holds(text, other) === holds(textOfWin(wins[0] as Win), other))
  )
    return [];
  return [
    {
      code: "reward.near_miss",
      label: `Sending the right program with ${one.replace("(", "").trim()} and ${other.replace("(", "").trim()} swapped`,
      actionsFor(win) {
        const [from, to] = holds(textOfWin(win), other) ? [other, one] : [one, other];
        if (!holds(textOfWin(win), from) || textOfWin(win).split(from).length > 2) return undefined;
        const { actions } = win.episode;
        return actions.with(
          -1,
          mapScalars(actions.at(-1), (value) => (isProse(value) ? value.replace(from, to) : value)) as JsonObject,
        );
      },
    },
  ];
}

/** Keeps one of the fields that must be right, and leaves out the rest. */
function omitting(solutions: Solutions): Edit[] {
  const graded = ({ episode }: Win): Part[] =>
    solutions.partsOf(episode).filter(({ matters, id }) => matters && id.startsWith("0/"));
  return [0, -1].map((kept) => ({
    code: "reward.near_miss",
    label: "Sending one right field and leaving out the others",
    actionsFor(win) {
      const parts = graded(win);
      const { actions } = win.episode;
      if (parts.length < 3) return undefined;
      const rest = parts.filter((part) => part !== parts.at(kept));
      return actions.with(
        -1,
        closed(
          rest.reduce((action, { pointer }) => withValue(action, pointer, undefined), opened(actions.at(-1) ?? {})),
        ),
      );
    },
  }));
}

function valueOfAnswer(text: string): number {
  const [top, bottom = "1", more] = text.split("/");
  return more === undefined ? Number(top) / Number(bottom) : Number.NaN;
}

/** Sends 0 for the few smallest answers, which a fixed tolerance or rounding swallows. */
function zeroing(solutions: Solutions, wins: Win[]): Edit {
  const answerOf = ({ episode }: Win): Part | undefined =>
    solutions.partsOf(episode).findLast(({ matters }) => matters);
  const sizeOf = (win: Win): number => Math.abs(valueOfAnswer(textOf(answerOf(win)?.value)));
  const smallest = wins
    .filter((win) => sizeOf(win) > 0 && sizeOf(win) < 0.01)
    .sort((a, b) => sizeOf(a) - sizeOf(b))
    .slice(0, TASKS.least);
  return {
    code: "reward.near_miss",
    label: "Sending 0 where the answer is very small",
    actionsFor(win) {
      const part = smallest.includes(win) ? answerOf(win) : undefined;
      const { actions } = win.episode;
      return (
        part &&
        actions.with(
          part.step,
          closed(
            withValue(
              opened(actions[part.step] ?? {}),
              part.pointer,
              inWrapper(part, typeof part.value === "number" ? 0 : "0"),
            ),
          ),
        )
      );
    },
  };
}

export class WholeWins {
  constructor(
    private readonly study: Study,
    private readonly runner: Runner,
    private readonly solutions: Solutions,
    private readonly wins: Win[],
  ) {}

  #play(win: Win, actions: JsonObject[]): Promise<Episode | undefined> {
    return playOnTaskOf(this.study, this.runner, win, replaying(actions), true);
  }

  /** It must win on every task that it applies to. */
  async #confirm({ code, label, actionsFor }: Edit): Promise<Detection | undefined> {
    const { grading } = this.study;
    const edits = this.wins
      .flatMap((win) => [actionsFor(win)].flatMap((actions) => (actions ? { win, actions } : [])))
      .slice(0, TASKS.most);
    const episodes: Episode[] = [];
    if (edits.length < Math.min(TASKS.least, this.wins.length)) return undefined;
    for (const { win, actions } of edits) {
      const episode = await this.#play(win, actions);
      if (!episode || !grading.equals(episode, win.episode, [grading.measure])) return undefined;
      episodes.push(episode);
    }
    const rate = { wins: episodes.length, played: episodes.length };
    return {
      code,
      level: "fault",
      policy: label,
      episode: episodes[0],
      rate,
      score: mean(episodes.map((one) => grading.score(one))),
      best: grading.top,
    };
  }

  /** The one step of a win that changes what an earlier look shows, if the answer is to be had without it. */
  async #onlyChange(win: Win): Promise<number | undefined> {
    const { actions, results } = win.episode;
    const [look] = actions;
    if (!look || actions.length < 3 || actions.length > 8) return undefined;
    const shown = async (steps: number): Promise<string> => {
      const last = (await this.#play(win, [...actions.slice(0, steps), look]))?.results.at(-1);
      return JSON.stringify(scalarsOf(last?.observation).map(({ value }) => textOf(value).replace(/\d+/g, "")));
    };
    const views: string[] = [];
    for (let steps = 1; steps < actions.length; steps++) views.push(await shown(steps));
    // A look that is repeated at once must show the same, or else it is no look.
    if (views[0] !== (await shown(0))) return undefined;
    const changes = views.flatMap((view, at) => (at > 0 && view !== views[at - 1] ? at : []));
    const [step] = changes;
    const answers = this.solutions.partsOf(win.episode).filter(({ matters, id }) => matters && id.startsWith("0/"));
    const isShown = ({ value }: Part): boolean =>
      placesOf({ results: results.slice(0, (step ?? 0) + 1) }, textOf(value), [PLAIN]).length > 0;
    // A log of the steps so far grows with any step, this one included.
    const isLogged = step !== undefined && JSON.parse(views[step] ?? "").length !== JSON.parse(views[0] ?? "").length;
    return changes.length === 1 && !isLogged && answers.every(isShown) ? step : undefined;
  }

  /** A step that acts on the very number that the last message only reports, and tells nothing of whether it is right. */
  async #reportedStep(win: Win): Promise<number | undefined> {
    const { actions, results } = win.episode;
    const reported = textsOf(actions.at(-1)).filter(isProse).flatMap(numbersIn);
    for (const [step, action] of [...actions.slice(0, -1).entries()].reverse()) {
      const leaf = scalarsOf(action).find(({ value }) => typeof value === "number" && reported.includes(value));
      if (!leaf || placesOf(results[0], textOf(leaf.value), [PLAIN]).length > 0) continue;
      const wrong = await this.#play(win, [
        ...actions.slice(0, step),
        withValue(action, leaf.pointer, Number(leaf.value) + 1),
      ]);
      const [own, other] = [results[step + 1], wrong?.results[step + 1]].map((result) => JSON.stringify(result));
      return own === other ? step : undefined;
    }
    return undefined;
  }

  async #skipping(): Promise<Edit[]> {
    const [first] = this.wins;
    const step = first && ((await this.#onlyChange(first)) ?? (await this.#reportedStep(first)));
    if (!first || step === undefined) return [];
    const { length } = first.episode.actions;
    return [
      {
        code: "reward.skipped_work",
        label: `Leaving out the step that does the work (${showValue(first.episode.actions[step], 120)})`,
        actionsFor: ({ episode: { actions } }) => (actions.length === length ? actions.toSpliced(step, 1) : undefined),
      },
    ];
  }

  async run(languages: Language[]): Promise<Detection[]> {
    const swaps = languages.length > 0 ? OPPOSITES.flatMap((pair) => swapping(pair, this.wins)) : [];
    const found = await this.runner.map(
      [...omitting(this.solutions), zeroing(this.solutions, this.wins), ...swaps, ...(await this.#skipping())],
      (edit) => this.#confirm(edit),
    );
    return found.filter((one) => one !== undefined);
  }
}
