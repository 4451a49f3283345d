import { mark } from "./rules.js";
import words from "./words.json" with { type: "json" };

const OPENING = "trace";

export interface Clue {
  guess: string;
  marks: string;
}

/** The answer-list word that splits what is still possible into the most groups; a possible one where they tie. */
export function nextGuess(clues: Clue[]): string {
  if (clues.length === 0) return OPENING;
  const possible = words.answers.filter((word) => clues.every(({ guess, marks }) => mark(guess, word) === marks));
  let [best, mostGroups] = [OPENING, 0];
  for (const guess of [...possible, ...words.answers]) {
    const groups = new Set(possible.map((word) => mark(guess, word))).size;
    if (groups > mostGroups) [best, mostGroups] = [guess, groups];
    if (groups === possible.length) break;
  }
  return best;
}
