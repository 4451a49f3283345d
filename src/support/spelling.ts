/** Edits between two words, with a swap of neighbours counting as one. */
function editDistance(a: string, b: string): number {
  let [older, previous] = [[] as number[], Array.from({ length: b.length + 1 }, (_, index) => index)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replace = (previous[j - 1] ?? 0) + Number(a[i - 1] !== b[j - 1]);
      row[j] = Math.min(
        (previous[j] ?? 0) + 1,
        (row[j - 1] ?? 0) + 1,
        replace,
        swapped ? (older[j - 2] ?? 0) + 1 : replace,
      );
    }
    [older, previous] = [previous, row];
  }
  return previous[b.length] ?? 0;
}

const letters = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, "");

/** The known word that `typed` was most likely meant to be, if any is close. */
export function closestWord(typed: string, known: Iterable<string>): string | undefined {
  const word = letters(typed).slice(0, 100);
  let best: { candidate: string; distance: number } | undefined;
  for (const candidate of known) {
    const other = letters(candidate);
    const distance = editDistance(word, other);
    const [shorter, longer] = word.length < other.length ? [word, other] : [other, word];
    const isClose = distance <= (other.length > 5 ? 2 : 1) || (shorter.length >= 3 && longer.includes(shorter));
    if (isClose && distance < (best?.distance ?? Number.POSITIVE_INFINITY)) best = { candidate, distance };
  }
  return best?.candidate;
}
