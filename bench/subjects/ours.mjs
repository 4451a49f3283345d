// An echo on our runtime, with its action and its observation validated. SUBJECT=tools makes it a tool.
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { defineEnvironment, serve } from "../../dist/vendor/openenv.js";

const message = z.object({ message: z.string() });
const echo = ({ action }) => ({ observation: { message: action.message } });
const stepping = (step) => ({
  action: message,
  observation: message,
  reset: () => ({ observation: { message: "" } }),
  step,
});

const subjects = {
  steps: stepping(echo),
  slow: stepping((input) => sleep(1000).then(() => echo(input))),
  tools: {
    tools: {
      echo: { description: "Repeats the message.", input: message, run: ({ input }) => ({ result: input.message }) },
    },
  },
};

await serve(defineEnvironment({ name: "echo", ...subjects[process.env.SUBJECT] }));
