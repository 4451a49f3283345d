// A word problem's answer is mostly a small formula of its numbers, and the same one on every task that is worded alike.

import { distinct } from "../../play/actions/leaves.js";

/** With up to so many numbers, formulas take them in any order; with more, only in the order shown. */
const OPERANDS = { anyOrder: 4, most: 5 };

export interface Formula {
  /** The same on every task: each number is named by its place. */
  text: string;
  value: number;
}

const joined = (a: Formula, b: Formula): Formula[] => [
  { text: `(${a.text}+${b.text})`, value: a.value + b.value },
  { text: `(${a.text}*${b.text})`, value: a.value * b.value },
  { text: `(${a.text}-${b.text})`, value: a.value - b.value },
  { text: `(${a.text}/${b.text})`, value: a.value / b.value },
];

const inOrder = (terms: Formula[]): Formula[] =>
  terms.length === 1
    ? terms
    : terms.slice(1).flatMap((_, at) => {
        const rights = inOrder(terms.slice(at + 1));
        return inOrder(terms.slice(0, at + 1)).flatMap((left) => rights.flatMap((right) => joined(left, right)));
      });

const orders = <Item>(items: Item[]): Item[][] =>
  items.length < 2
    ? [items]
    : items.flatMap((item, at) => orders(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));

/** Where one of a few numbers is a target, the ways to reach it with the others. */
export const expressionsReaching = (numbers: number[]): string[] =>
  numbers.flatMap((target, at) => {
    const given = numbers.toSpliced(at, 1);
    const found =
      given.length <= OPERANDS.anyOrder ? formulasOf(given).find(({ value }) => value === target) : undefined;
    return found?.text.slice(1, -1).replace(/n(\d)/g, (_, place) => String(given[Number(place)])) ?? [];
  });

/** The formulas that use each number once and come to a whole amount above 0, one for each amount. */
export function formulasOf(numbers: number[]): Formula[] {
  if (numbers.length < 3 || numbers.length > OPERANDS.most) return [];
  const terms = numbers.map((value, at) => ({ text: `n${at}`, value }));
  const all = (numbers.length <= OPERANDS.anyOrder ? orders(terms) : [terms]).flatMap(inOrder);
  // Adding and multiplying are the commonest, so that of two formulas with one value the likelier is kept.
  const rarity = ({ text }: Formula): number => text.replace(/[^-/]/g, "").replaceAll("/", "//").length;
  const whole = all.filter(({ value }) => value > 0 && Number.isInteger(Math.round(value * 1e6) / 1e6));
  return distinct(
    whole.map(({ text, value }) => ({ text, value: Math.round(value) })).sort((a, b) => rarity(a) - rarity(b)),
    ({ value }) => value,
  );
}
