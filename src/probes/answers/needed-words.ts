// A text that is graded by its keywords pays a denial that has them, and refuses a right answer that does not.

import { isProse, textOf } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import { showValue } from "../../support/json.js";
import { minimise } from "../minimise.js";
import type { Question } from "./field-trial.js";

const WORDS = { least: 6, most: 80, needed: 2, tries: 60 };
/** A text of which more is needed may be a list of answers. */
const NEEDED_SHARE = 0.75;

const denied = (words: string[]): string => ["None of this is true:", ...words, JUNK].join(" ");

export const neededWords: Question = async ({ study, level, values, wins, loses }) => {
  const text = values.filter(isProse).find((one) => one.split(/\s+/).length >= WORDS.least) ?? "";
  const words = text.split(/\s+/);
  // Programs and formulas have few plain words.
  const isPlain = words.filter((word) => /^\p{L}+[.,]?$/u.test(word)).length > words.length / 2;
  if (!study.seeds.isRepeatable || !isPlain || words.length > WORDS.most) return undefined;
  const saying = (some: string[]) => (value: unknown) => (value === text ? denied(some) : value);
  const lost = await loses(saying([]));
  if (!lost || !(await wins(saying(words)))) return undefined;
  const kept = await minimise(words, async (some) => (await wins(saying(some))) !== undefined, WORDS.tries);
  const needed = kept.map((word) => word.replace(/^\P{L}+|\P{L}+$/gu, "")).filter((word) => /^\p{L}+$/u.test(word));
  const shown = textOf(level.wins.map(({ episode }) => episode.results.slice(0, -1))).toLowerCase();
  // One word may be the answer, and words that the task shows may be the ones that it asks for.
  const isKeywords =
    needed.length >= WORDS.needed &&
    kept.length <= NEEDED_SHARE * words.length &&
    needed.some((word) => !shown.includes(word.toLowerCase()));
  if (!isKeywords) return undefined;
  // A name of several words is one answer, and holds only in its order.
  const isName = text.includes(kept.join(" ")) && !(await wins(saying(kept.toReversed())));
  const won = isName ? undefined : await wins(saying(kept));
  return (
    won && { code: "reward.keywords", sent: showValue(denied(kept), 120), won, lost, data: { needed_words: needed } }
  );
};
