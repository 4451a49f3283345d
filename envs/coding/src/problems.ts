import type { Random } from "openenv-cli/runtime";

const COUNT = 200;

export interface Problem {
  numbers: number[];
  question: string;
  answer: number;
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

function isPrime(number: number): boolean {
  for (let divisor = 2; divisor * divisor <= number; divisor++) if (number % divisor === 0) return false;
  return number > 1;
}

const KINDS: ((numbers: number[], size: number) => Omit<Problem, "numbers">)[] = [
  (numbers) => ({ question: "the sum of those that are prime", answer: sum(numbers.filter(isPrime)) }),
  (numbers, size) => ({
    question: `the sum of those that are multiples of ${size}`,
    answer: sum(numbers.filter((number) => number % size === 0)),
  }),
  (numbers, size) => ({
    question: `the sum of the ${size} largest distinct values`,
    answer: sum([...new Set(numbers)].sort((a, b) => b - a).slice(0, size)),
  }),
  (numbers, size) => ({
    question: `the largest sum of ${size} consecutive items`,
    answer: Math.max(...numbers.map((_, start) => sum(numbers.slice(start, start + size)))),
  }),
];

export function makeProblem(random: Random): Problem {
  const numbers = Array.from({ length: COUNT }, () => random.int(1, 9999));
  return { numbers, ...random.pick(KINDS)(numbers, random.int(3, 9)) };
}
