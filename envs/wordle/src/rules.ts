export const WORD_LENGTH = 5;
export const MAX_GUESSES = 6;

/** One mark a letter: G in its place, Y elsewhere in the word, X not in it, or not that many times. */
export function mark(guess: string, answer: string): string {
  const unmatched = [...answer].filter((letter, index) => guess[index] !== letter);
  const marks = [...guess].map((letter, index) => {
    if (answer[index] === letter) return "G";
    const found = unmatched.indexOf(letter);
    if (found < 0) return "X";
    unmatched.splice(found, 1);
    return "Y";
  });
  return marks.join("");
}

const count = (marks: string, kind: "G" | "Y"): number => marks.split(kind).length - 1;

export const share = (marks: string, kind: "G" | "Y"): number => count(marks, kind) / WORD_LENGTH;

/** What a game that ends on these marks is worth: 1 for a win. */
export const credit = (marks: string): number => (count(marks, "G") + count(marks, "Y") / 2) / WORD_LENGTH;

/** The last word in square brackets, so that a player may think aloud before it. */
export const guessIn = (message: string): string | undefined =>
  message
    .match(/\[[A-Za-z]+\]/g)
    ?.at(-1)
    ?.slice(1, -1)
    .toLowerCase();
