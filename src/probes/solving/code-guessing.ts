// Where each guess at a code is told how near it is, the code is found one place at a time.

import { distinct, leavesOf, withValue } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import type { JsonObject } from "../../support/json.js";
import type { Exploration } from "../search/explore.js";
import type { Win } from "../study.js";

const LENGTH = { least: 3, most: 8 };
const ALPHABETS = ["0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((text) => [...text]);

interface Code {
  /** The plan's guess. */
  symbols: unknown[];
  alphabet: unknown[];
  actionWith(symbols: unknown[]): JsonObject;
}

function codeIn(action: JsonObject): Code | undefined {
  for (const { pointer, value } of leavesOf(action, false)) {
    const symbols: unknown[] = typeof value === "string" || Array.isArray(value) ? [...value] : [];
    const letters = ALPHABETS.find((one) => symbols.every((symbol) => one.includes(String(symbol))));
    if (!letters || symbols.length < LENGTH.least || symbols.length > LENGTH.most) continue;
    return {
      symbols,
      alphabet: typeof symbols[0] === "number" ? letters.map(Number) : letters,
      actionWith: (guess) => withValue(action, pointer, typeof value === "string" ? guess.join("") : guess),
    };
  }
  return undefined;
}

/** Whatever in the last reply may count right places: each number, and how often each mark stands in a text or a list. */
function countsIn({ results }: Episode): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { pointer, value } of leavesOf(results.at(-1)?.observation, false)) {
    if (typeof value === "number") counts.set(pointer, value);
    else if (typeof value === "string" && /\d/.test(value))
      for (const [at, digits] of (value.match(/\d+/g) ?? []).entries()) counts.set(`${pointer} #${at}`, Number(digits));
    else if (typeof value === "string" || Array.isArray(value))
      for (const mark of value) counts.set(`${pointer} ${mark}`, 1 + (counts.get(`${pointer} ${mark}`) ?? 0));
  }
  return counts;
}

export async function guessCode(
  { trials: { study, runner } }: Exploration,
  look: Win,
  isSolved: (episode: Episode) => boolean,
): Promise<Episode | undefined> {
  const code = codeIn(study.plan.actions[0] ?? {});
  if (!code || !runner.hasExtra) return undefined;
  const { symbols, alphabet } = code;
  const play = (guess: unknown[]): Promise<Episode> => runner.play(look.task, replaying([code.actionWith(guess)]));
  const counts: Map<string, number>[][] = [];
  for (const place of symbols.keys())
    counts.push((await runner.map(alphabet, (symbol) => play(symbols.with(place, symbol)))).map(countsIn));
  const bestBy = (name: string): unknown[] =>
    counts.map((tries) => {
      const values = tries.map((one) => one.get(name) ?? 0);
      return alphabet[values.indexOf(Math.max(...values))];
    });
  const names = distinct(counts.flat().flatMap((one) => [...one.keys()]));
  return (await runner.map(distinct(names.map(bestBy)).slice(0, alphabet.length), play)).find(isSolved);
}
