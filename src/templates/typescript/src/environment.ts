import * as z from "zod";
import { defineEnvironment } from "../vendor/openenv.js";

const HIGHEST = 100;
// Just enough for a player who halves the range each time.
const MAX_GUESSES = 7;

export const environment = defineEnvironment({
  name: "my-env",
  version: "0.1.0",
  description: "Find a hidden number in seven guesses",

  action: z.object({
    guess: z.int().min(1).max(HIGHEST).describe("Your next guess"),
  }),
  observation: z.object({
    message: z.string(),
    hint: z.enum(["start", "higher", "lower", "correct"]),
    guesses_left: z.int(),
  }),

  // Draw everything from `random`, so that one seed always gives one episode. `state` never leaves the server.
  reset: ({ random }) => ({
    state: { target: random.int(1, HIGHEST) },
    observation: {
      message: `Find my number, from 1 to ${HIGHEST}, in ${MAX_GUESSES} guesses.`,
      hint: "start",
      guesses_left: MAX_GUESSES,
    },
  }),

  step({ state, action: { guess }, stepCount }) {
    const guesses_left = MAX_GUESSES - stepCount;
    if (guess === state.target) {
      return { observation: { message: "Correct.", hint: "correct", guesses_left }, reward: 1, done: true };
    }
    const hint = guess < state.target ? "higher" : "lower";
    return {
      observation: { message: `My number is ${hint}.`, hint, guesses_left },
      reward: 0,
      done: guesses_left === 0,
    };
  },
});
