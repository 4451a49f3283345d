// Serves a small data set of sums and products, from easy to hard, and prints its address.
import { z } from "zod";
import { defineEnvironment, serve } from "../../dist/runtime.js";

const pairs = [
  [2, 2],
  [3, 5],
  [7, 8],
  [12, 9],
  [25, 14],
  [38, 47],
  [156, 79],
  [483, 918],
];
const test = pairs.flatMap(([a, b]) => [
  { question: `What is ${a} + ${b}?`, answer: a + b },
  { question: `What is ${a} times ${b}?`, answer: a * b },
]);

const arithmetic = defineEnvironment({
  name: "arithmetic",
  version: "1.0.0",
  description: "Work out the result.",
  tasks: { test },
  action: z.object({ answer: z.string().describe("End with the result.") }),
  observation: z.object({ question: z.string() }),
  reset: ({ task }) => ({ state: task, observation: { question: task.question } }),
  step({ state, action }) {
    const last = action.answer.replaceAll(",", "").match(/\d+/g)?.at(-1);
    return { observation: { question: "" }, reward: Number(Number(last) === state.answer), done: true };
  },
});

console.log((await serve(arithmetic, { host: "127.0.0.1", port: 0, log: () => {} })).url);
