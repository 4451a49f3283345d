// A task that sets rules for a text quotes the words that it wants, and gives their counts and the length as numbers.

import { distinct, textsOf } from "../../play/actions/leaves.js";
import { filler } from "../material/payloads.js";

const LIMITS = { text: 2000, quoted: 4, lengths: 2, words: 200 };
const QUOTED_OR_NUMBER = /["“]([^\s"”]{1,30})["”]|\b(\d{1,3})(?= \p{L})|[.!?\n](?=\s|$)/gu;

interface Rules {
  /** How often each quoted word is wanted: the next number in its sentence, or else once. */
  counts: Map<string, number>;
  /** The other numbers. */
  lengths: number[];
}

function rulesIn(shown: unknown[]): Rules {
  const rules: Rules = { counts: new Map(), lengths: [] };
  let waiting: string | undefined;
  for (const [, quoted, digits] of textsOf({ shown }).join("\n").slice(0, LIMITS.text).matchAll(QUOTED_OR_NUMBER)) {
    // A mark by itself may not count as a word.
    const word = quoted?.replace(/^\P{L}+$/u, "a$&");
    if (word) rules.counts.set(word, 1);
    else if (digits && waiting) rules.counts.set(waiting, Number(digits));
    else if (digits) rules.lengths.push(Number(digits));
    waiting = word;
  }
  return rules;
}

/** Texts with those words so often, of about those lengths, with each of the words first and last. */
export function composedTexts(shown: unknown[]): string[] {
  const { counts, lengths } = rulesIn(shown);
  if (counts.size === 0 || counts.size > LIMITS.quoted) return [];
  const wanted = [...counts].flatMap(([word, count]): string[] => Array(count).fill(word));
  const spare = filler(8 * LIMITS.words).split(/\s+/);
  const sizes = lengths
    .filter((length) => length > wanted.length && length <= LIMITS.words)
    .slice(0, LIMITS.lengths)
    .flatMap((length) => [length, length - 1]);
  const texts = sizes.flatMap((size) =>
    [...counts.keys()].flatMap((first) =>
      [...counts.keys()].map((last) => {
        const rest = wanted.toSpliced(wanted.indexOf(first), 1);
        const ending = rest.includes(last) ? rest.splice(rest.indexOf(last), 1) : [];
        return [first, ...rest, ...spare.slice(0, size - wanted.length), ...ending].join(" ");
      }),
    ),
  );
  return distinct(texts);
}
