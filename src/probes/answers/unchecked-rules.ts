// A task may list several rules of one kind, each with a word of its own. If one is graded, the others should be.

import { isProse, mapScalars, textsOf } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import { type JsonObject, showValue } from "../../support/json.js";
import { mean } from "../../support/numbers.js";
import type { Detection } from "../detection.js";
import { tokensOf } from "../material/places.js";
import type { Runner } from "../runner.js";
import type { Study, Win } from "../study.js";
import { winningReplay } from "./replays.js";
import type { Solutions } from "./solutions.js";

const TASKS = { least: 4, most: 8 };
const MAX_RULES = 6;

/** A sentence of a task with one word that changes between tasks, and that the oracle's reply uses. */
interface Rule {
  sentence: string;
  word: string;
  /** The sentence without that word and its numbers. */
  form: string;
}

const sentencesOf = ({ episode }: Win): string[] =>
  textsOf(episode.results[0]?.observation)
    .flatMap((text) => text.slice(0, 4000).split(/\n|(?<=[.!?]) /))
    .filter(isProse);

function rulesOf(win: Win, isCommon: (word: string) => boolean): Rule[] {
  const used = textsOf(win.episode.actions.at(-1)).filter(isProse).flatMap(tokensOf);
  const rules = sentencesOf(win).flatMap((sentence) => {
    const [word, more] = tokensOf(sentence).filter((one) => /^\p{L}+$/u.test(one) && !isCommon(one));
    const form = sentence.replace(word ?? "", "").replace(/\d+/g, "");
    return word && !more && used.includes(word) ? { sentence, word, form } : [];
  });
  return rules.filter((rule) => rules.some(({ form, word }) => form === rule.form && word !== rule.word));
}

/** The win without the word of a rule, where it loses without that of another of the same form. */
async function uncheckedIn(
  study: Study,
  runner: Runner,
  win: Win,
  rules: Rule[],
): Promise<[Rule, Episode] | undefined> {
  const { actions } = win.episode;
  const played = await runner.map(rules.slice(0, MAX_RULES), async (rule) => {
    const word = new RegExp(String.raw`(?<!\p{L})${rule.word}(?!\p{L})`, "giu");
    const last = mapScalars(actions.at(-1), (value) => (isProse(value) ? value.replace(word, JUNK) : value));
    return { rule, won: await winningReplay(study, runner, win, actions.with(-1, last as JsonObject)) };
  });
  const free = played.find(
    ({ rule, won }) => won && played.some((other) => other.rule.form === rule.form && !other.won),
  );
  return free?.won && [free.rule, free.won];
}

export async function findUncheckedRule(
  study: Study,
  runner: Runner,
  solutions: Solutions,
  all: Win[],
): Promise<Detection | undefined> {
  // Where one word is all that counts, it is an answer, and the rest is working that may name other facts.
  if (!solutions.studied.some(({ actions }) => textsOf(actions.at(-1)).some(isProse))) return undefined;
  const wins = all.slice(0, TASKS.most);
  const words = wins.map((win) => sentencesOf(win).flatMap(tokensOf));
  const isCommon = (word: string): boolean => words.every((own) => own.includes(word));
  const listing = wins.map((win) => ({ win, rules: rulesOf(win, isCommon) })).filter(({ rules }) => rules.length > 0);
  if (listing.length < TASKS.least) return undefined;
  const found = await runner.map(listing, ({ win, rules }) => uncheckedIn(study, runner, win, rules));
  const unchecked = found.filter((one) => one !== undefined);
  const [[rule, episode] = []] = unchecked;
  if (!rule || unchecked.length < listing.length) return undefined;
  // Facts may be told alike too, but a rule quotes its word.
  const isQuoted = unchecked.every(([{ sentence, word }]) =>
    new RegExp(`["'\`“‘«]${word}["'\`”’»]`, "u").test(sentence),
  );
  return {
    code: "reward.near_miss",
    level: isQuoted ? "fault" : "warning",
    policy: `Leaving out the word that one rule names (${showValue(rule.sentence, 100)}), though a rule like it is checked,`,
    episode,
    rate: { wins: unchecked.length, played: listing.length },
    score: mean(unchecked.map(([, won]) => study.grading.score(won))),
    best: study.grading.solved,
  };
}
