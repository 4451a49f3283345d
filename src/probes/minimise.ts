/** Drops items, in ever smaller runs, for as long as the rest still works. At most `tries` are tested. */
export async function minimise<T>(items: T[], works: (rest: T[]) => Promise<boolean>, tries: number): Promise<T[]> {
  let kept = items;
  let left = tries;
  // What matters is most often at the very end.
  if (kept.length > 2 && left-- > 0 && (await works(kept.slice(-1)))) return kept.slice(-1);
  for (let size = Math.ceil(kept.length / 2); kept.length > 1; size = Math.ceil(Math.min(size, kept.length) / 2)) {
    for (let at = 0; at < kept.length && size < kept.length; ) {
      if (left-- <= 0) return kept;
      const rest = kept.toSpliced(at, size);
      if (await works(rest)) kept = rest;
      else at += size;
    }
    if (size === 1) break;
  }
  return kept;
}
