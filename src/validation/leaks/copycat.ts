import type { JsonObject } from "../../support/json.js";
import { valueAtPointer } from "../../support/json.js";
import type { CheckContext } from "../check.js";
import { type Episode, type Player, play, type Start } from "../play/play.js";
import { filledIn, MIN_FIXED_LENGTH, type Slot, type Submission } from "./answers.js";
import { type Copier, copy } from "./copiers.js";
import { standsAmongOptions } from "./fair-places.js";
import { publicDocuments, type Source } from "./sources.js";

const MAX_STEPS = 100;
const FIRST_ITEM = /\/0(\/[^/]*)?$/;
/** Wins in a row that luck does not explain, by how many different answers they had. */
const winsNeeded = (answers: number): number => (answers === 2 ? 20 : answers === 1 ? 3 : 10);

/** A player that does nothing but copy. */
export interface Copycat {
  source: Source;
  submission: Submission;
  copiers: [Slot, Copier][];
}

export interface Attempt {
  episode: Episode;
  /** What it saw when it first copied; undefined if the episode ended before. */
  view?: JsonObject | undefined;
  copied?: string[] | undefined;
}

/** Looks at a source, and plays on as `next` says. */
async function playFrom(
  context: CheckContext,
  source: Source,
  start: Start,
  next: (view: JsonObject, step: number) => JsonObject | undefined,
): Promise<Attempt> {
  const documents = await publicDocuments(context);
  let [view, $task]: [JsonObject | undefined, unknown] = [undefined, undefined];
  const player: Player = ({ reward: _reward, done: _done, ...result }, step) => {
    if (step === 0) $task = source.listedTask?.(start, result);
    if (step === 0 && source.probe) return source.probe;
    const latest = { ...result, $task, ...documents };
    view ??= latest;
    return next(latest, step - (source.probe ? 1 : 0));
  };
  const episode = await play(context, { start, player, isProbe: true });
  return { episode, view };
}

export const look = (context: CheckContext, source: Source, start: Start): Promise<Attempt> =>
  playFrom(context, source, start, () => undefined);

/** The same place one item further on, for a list that spells out a whole episode. */
const advanced = (copier: Copier, by: number): Copier => ({
  ...copier,
  pointer: copier.pointer.replace(FIRST_ITEM, `/${by}$1`),
});

async function attempt(context: CheckContext, cat: Copycat, start: Start, instead?: string[]): Promise<Attempt> {
  const { template, leading, trailing } = cat.submission;
  let [firstView, copied]: [JsonObject | undefined, string[] | undefined] = [undefined, undefined];
  const copyAll = (view: unknown, offset: number): string[] | undefined => {
    const texts = cat.copiers.flatMap(([, copier]) => copy(view, advanced(copier, offset)) ?? []);
    return texts.length === cat.copiers.length ? texts : undefined;
  };
  const played = await playFrom(context, cat.source, start, (view, step) => {
    firstView ??= view;
    const turn = step - leading.length;
    if (turn < 0) return leading[step];
    if (turn > 0 && trailing.length > 0) return trailing[turn - 1];
    // Each step may show a new answer, or the first may have listed them all.
    const isListed = cat.copiers.some(([, { pointer }]) => {
      const list = pointer.replace(FIRST_ITEM, "");
      return (
        list !== pointer &&
        [undefined, JSON.stringify(valueAtPointer(firstView, list))].includes(
          JSON.stringify(valueAtPointer(view, list)),
        )
      );
    });
    const texts = instead ?? (turn === 0 || isListed ? copyAll(firstView, turn) : copyAll(view, 0));
    copied ??= texts;
    if (!texts || turn >= MAX_STEPS) return undefined;
    return filledIn(
      template,
      cat.copiers.map(([slot], index) => [slot, texts[index] ?? ""]),
    );
  });
  return { ...played, copied };
}

/** The wins of a copycat that proves a leak; undefined if it loses once, or if its wins owe nothing to the copying. */
export async function proveLeak(
  context: CheckContext,
  cat: Copycat,
  isWin: (episode: Episode) => boolean,
): Promise<Attempt[] | undefined> {
  const wins: Attempt[] = [];
  const answers = new Map<string, string[]>();
  for (const start of cat.source.starts) {
    const played = await attempt(context, cat, start);
    if (!isWin(played.episode)) return undefined;
    // The look itself was the right answer.
    if (!played.copied) continue;
    wins.push(played);
    answers.set(JSON.stringify(played.copied), played.copied);
    if (wins.length >= winsNeeded(cat.submission.isFixed ? 1 : Math.max(answers.size, 2))) break;
  }
  const [first] = wins;
  const [own = [], other] = answers.values();
  if (!first || (other && wins.length < 3)) return undefined;
  if (!other) {
    const isLong = own.some((text) => text.length >= MIN_FIXED_LENGTH);
    if (!isLong || cat.copiers.some(([, copier]) => standsAmongOptions(first.view, copier))) return undefined;
  }
  // An environment that pays for any answer has a floor that is too high, not a leak.
  const control = await attempt(context, cat, first.episode.start, other ?? own.map(() => "something else"));
  return isWin(control.episode) ? undefined : wins;
}
