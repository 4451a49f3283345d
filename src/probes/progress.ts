import { scalarsOf, textOf } from "../play/actions/leaves.js";
import type { Episode } from "../play/episode.js";
import { withoutIds } from "../play/noise.js";
import { valueAtPointer } from "../support/json.js";

const NUMBER = /-?\d+(?:\.\d+)?/g;

export const numbersIn = (text: string): number[] => (text.match(NUMBER) ?? []).map(Number);

const withoutNumbers = (value: unknown): string => withoutIds(textOf(value)).replace(NUMBER, "0");

/** Whether three values of one leaf show at most a counter or a growing log. */
function onlyCounts(values: [unknown, unknown, unknown], ignoresNumbers: boolean): boolean {
  if (values[0] === values[1] && values[1] === values[2]) return true;
  const [first = "", second = "", third = ""] = values.map(withoutNumbers);
  if (first !== second || second !== third)
    return second.startsWith(first) && third === second + second.slice(first.length);
  const [a = [], b = [], c = []] = values.map((value) => numbersIn(withoutIds(textOf(value))));
  return ignoresNumbers || a.every((start, index) => Math.abs(start - 2 * (b[index] ?? 0) + (c[index] ?? 0)) < 0.011);
}

/** Whether the last rounds of an episode, of `period` steps each, left the task where it was. */
export function isStalled({ results }: Episode, period = 1, ignoresNumbers = false): boolean {
  const last = results.length - (results.at(-1)?.done === true ? 2 : 1);
  if (last - 2 * period < 0) return false;
  const [first, second, third] = [2, 1, 0].map((rounds) => results[last - rounds * period]?.observation);
  return scalarsOf(first).every(({ pointer, value }) => {
    const later = [valueAtPointer(second, pointer), valueAtPointer(third, pointer)] as const;
    return onlyCounts([value, ...later], ignoresNumbers);
  });
}
