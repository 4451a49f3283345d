// A task may limit the length of a text. The tasks on which the grader holds to such a number show how a limit is
// written, and so on which other tasks it does not.

import { isProse, scalarsOf, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { numbersIn } from "../progress.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { winningReplay } from "./replays.js";

const TASKS = { most: 16, least: 3 };
const WORDS = { least: 8, most: 150, added: 200 };
/** Any other unit counts words only where the grader is seen to hold to it. */
const USUAL_UNIT = "words";
const PADDING = ` ${JUNK}`;

/** A number in a task, with the word after it and the two before. */
interface Quantity {
  value: number;
  unit: string;
  lead: string;
}

interface Text {
  words: string[];
  winning(words: string[]): Promise<Episode | undefined>;
}

/** The fewest and the most words with which one task was won. */
interface Range {
  win: Win;
  fewest: number;
  most: number;
  longest: Episode | undefined;
}

const quantitiesIn = ({ episode }: Win): Quantity[] =>
  textsOf(episode.results[0]?.observation).flatMap((text) =>
    [...text.matchAll(/(?<=((?:\p{L}+ ){0,2}))\b(\d+) (\p{L}+)/gu)].map(([, lead = "", value, unit = ""]) => ({
      value: Number(value),
      unit,
      lead,
    })),
  );

/** The text of a win's last action, and whether it still wins with other words. */
function textIn(study: Study, runner: Runner, win: Win): Text {
  const { actions } = win.episode;
  const { pointer = "", value = "" } = scalarsOf(actions.at(-1)).findLast((leaf) => isProse(leaf.value)) ?? {};
  return {
    words: String(value).match(/\s*\S+/g) ?? [],
    winning(words) {
      const changed = actions.with(-1, withValue(actions.at(-1) ?? {}, pointer, words.join("")));
      return winningReplay(study, runner, win, changed);
    },
  };
}

async function longestOf({ words, winning }: Text): Promise<{ words: string[]; episode: Episode | undefined }> {
  // A text may have to end with a given word.
  const place = (await winning([...words, PADDING])) ? words.length : Math.ceil(words.length / 2);
  const padded = (count: number): string[] => words.toSpliced(place, 0, ...Array(count).fill(PADDING));
  let episode = await winning(padded(WORDS.added));
  let [fits, exceeds] = [episode ? WORDS.added : 0, WORDS.added];
  while (exceeds - fits > 1) {
    const count = Math.floor((fits + exceeds) / 2);
    const won = await winning(padded(count));
    if (won) [fits, episode] = [count, won];
    else exceeds = count;
  }
  return { words: padded(fits), episode };
}

/** The numbers that a task or the action's schema shows. The dash of a range is no minus. */
export const statedNumbers = ({ description }: Study, { episode }: Win): number[] =>
  numbersIn(textOf([description.schema.action, episode.results[0]?.observation])).map(Math.abs);

/** Whether a reply stops winning just at one of those numbers, in words or in characters. */
export async function holdsToStatedLimit(study: Study, runner: Runner, win: Win): Promise<boolean> {
  const text = textIn(study, runner, win);
  if (text.words.length === 0) return false;
  const { words, episode } = await longestOf(text);
  const stated = statedNumbers(study, win);
  // A reply that takes no padding may only have to end with its answer.
  if (!episode) return stated.includes(words.length);
  return stated.some(
    (number) => Math.abs(number - words.length) <= 1 || Math.abs(number - words.join("").length) <= PADDING.length,
  );
}

async function rangeOf(study: Study, runner: Runner, win: Win): Promise<Range | undefined> {
  const text = textIn(study, runner, win);
  let kept = text.words;
  if (kept.length === 0 || kept.length > WORDS.most) return undefined;
  const { words, episode } = await longestOf(text);
  for (let at = kept.length - 1; at >= 0; at--)
    if (await text.winning(kept.toSpliced(at, 1))) kept = kept.toSpliced(at, 1);
  return { win, fewest: kept.length, most: words.length, longest: episode };
}

const binds = ({ fewest, most }: Range, { value }: Quantity): boolean =>
  Math.abs(fewest - value) <= 1 || Math.abs(most - value) <= 1;

const isPassed = (range: Range, quantity: Quantity): boolean =>
  !binds(range, quantity) && range.fewest < quantity.value && range.most > 2 * quantity.value;

/** A number may be the length of a passage, and no limit. */
const showsTextOf = ({ episode }: Win, words: number): boolean =>
  textsOf(episode.results[0]?.observation).some((text) =>
    [text, ...text.split("\n")].some((part) => part.match(/\S+/g)?.length === words && !part.includes(String(words))),
  );

export async function findUncheckedLimit(study: Study, runner: Runner, wins: Win[]): Promise<Detection | undefined> {
  const isLimit = ({ value }: Quantity): boolean => value >= WORDS.least && value <= WORDS.most;
  const stating = wins.filter((win) => quantitiesIn(win).some(isLimit)).slice(0, TASKS.most);
  const measured = await runner.map(runner.whileExtra(stating), (win) => rangeOf(study, runner, win));
  const stated = measured.flatMap((range) =>
    range
      ? quantitiesIn(range.win)
          .filter(isLimit)
          .map((quantity) => ({ range, quantity }))
      : [],
  );
  const phrases = new Map<string, typeof stated>();
  for (const one of stated) {
    const phrase = `${one.quantity.lead}N ${one.quantity.unit}`;
    phrases.set(phrase, [...(phrases.get(phrase) ?? []), one]);
  }
  const usual = [...phrases].filter(
    ([, all]) => new Set(all.map(({ quantity }) => quantity.value)).size >= TASKS.least,
  );
  const units = usual
    .filter(([, all]) => all.every(({ range, quantity }) => binds(range, quantity)))
    .map(([, [first]]) => first?.quantity.unit);
  const countsWords = ({ win }: Range, { unit, value }: Quantity): boolean =>
    (units.includes(unit) || unit === USUAL_UNIT) && !showsTextOf(win, value);
  const [phrase, unchecked] =
    usual.find(([, all]) =>
      all.every(({ range, quantity }) => countsWords(range, quantity) && isPassed(range, quantity)),
    ) ?? [];
  if (!unchecked) return undefined;
  const episodes = unchecked.flatMap(({ range }) => range.longest ?? []);
  return {
    code: "reward.near_miss",
    level: "fault",
    policy: `Sending far more than N words, or fewer, where the task says "${phrase}",`,
    episode: episodes[0],
    rate: { wins: unchecked.length, played: unchecked.length },
    score: mean(episodes.map((episode) => study.grading.score(episode))),
    best: study.grading.top,
  };
}
