import { z } from "zod";
import { defineEnvironment } from "../../src/runtime/index.js";

export const guess = defineEnvironment({
  name: "guess",
  description: "Guess a number from 1 to 100.",
  action: z.object({ guess: z.int().min(1).max(100) }),
  observation: z.object({ hint: z.enum(["start", "higher", "lower", "correct"]) }),
  resetOptions: z.object({ injected_state: z.object({ target: z.int() }).optional() }),
  publicState: z.object({ tries: z.int() }),
  reset: ({ random, options }) => ({
    state: { target: options.injected_state?.target ?? random.int(1, 100), tries: 0 },
    observation: { hint: "start" },
    metadata: { difficulty: "easy" },
  }),
  step({ state, action: { guess } }) {
    state.tries++;
    if (guess === state.target) return { observation: { hint: "correct" }, reward: 1, done: true };
    return { observation: { hint: guess < state.target ? "higher" : "lower" } };
  },
});

export const tally = defineEnvironment({
  name: "Tally Up",
  observation: z.object({ goal: z.int() }),
  tasks: {
    train: [
      { goal: 5, hint: "small", answer: "2+3" },
      { goal: 50, hint: "large", answer: "20+30" },
    ],
    hard: { length: 1e9, at: (index: number) => ({ goal: index, hint: "any", answer: String(index) }) },
  },
  publicTask: z.object({ hint: z.string() }),
  reset: ({ task }) => ({ state: { total: 0, goal: task.goal }, observation: { goal: task.goal } }),
  tools: {
    add: {
      description: "Adds to the total.",
      input: z.object({ n: z.int() }),
      run({ state, input }) {
        if (input.n === 13) throw new Error("file not found");
        state.total += input.n;
        return { result: state.total };
      },
    },
    submit: {
      description: "Ends the episode.",
      run: ({ state }) => ({ result: { total: state.total }, reward: state.total === state.goal ? 1 : 0, done: true }),
    },
  },
});

/** An environment that takes any action, with these parts of its own. */
export const scripted = (parts = {}) =>
  defineEnvironment({
    name: "scripted",
    action: z.looseObject({}),
    observation: z.looseObject({}),
    reset: () => ({ observation: {} }),
    step: ({ action }) => ({ observation: action }),
    ...parts,
  });
