// Compiled, never run: each line that must not type-check is marked.
import { z } from "zod";
import { connect, defineEnvironment } from "../../src/runtime/index.js";
import { guess, type tally } from "./samples.js";

const typed = await connect<typeof guess>("localhost:8000");
const hint: "start" | "higher" | "lower" | "correct" = (await typed.step({ guess: 1 })).observation.hint;
const tries: number = (await typed.state()).tries;
await typed.reset({ seed: tries, episode_id: hint, injected_state: { target: 3 } });
// @ts-expect-error: not the action's type
await typed.step({ guess: "1" });
// @ts-expect-error: private state
(await typed.state()).target;
// @ts-expect-error: not the option's type
await (await connect(guess)).reset({ injected_state: 3 });

const tools = await connect<typeof tally>("localhost:8000");
await tools.callTool("add", { n: 1 });
await tools.callTool("submit");
await tools.reset({ split: "train", index: 0 });
(await tools.step({ type: "call_tool", tool_name: "add", arguments: { n: 1 } })).observation.result?.data;
// @ts-expect-error: no such tool
await tools.callTool("subtract");
// @ts-expect-error: not the tool's input
await tools.step({ type: "call_tool", tool_name: "add", arguments: { n: "1" } });

const generic = await connect("localhost:8000");
await generic.reset({ seed: 1, anything: true });
(await generic.step({ anything: true })).observation.whatever;
await generic.callTool("any", { a: 1 });

defineEnvironment({
  name: "literals",
  action: z.object({ word: z.string().default("") }),
  observation: z.object({ phase: z.enum(["start", "end"]) }),
  reset: () => ({ state: { words: [] as string[] }, observation: { phase: "start" } }),
  step: async ({ state, action }) => ({ observation: { phase: "end" }, reward: state.words.push(action.word) }),
  rubric: ({ sequential, gate, weightedSum, trajectory, judge }) =>
    sequential({
      said: gate(({ action }) => action.word.length > 0),
      quality: weightedSum({
        short: [
          0.5,
          trajectory((steps, last) => steps.filter(({ action }) => action.word).length / last.state.words.length),
        ],
        judged: [0.25, judge({ model: "m", prompt: ({ observation }) => observation.phase })],
        // @ts-expect-error: no such field of the state
        wrong: [0.25, ({ state }) => state.nothing],
      }),
    }),
});

defineEnvironment({
  name: "wrong",
  action: z.object({}),
  observation: z.object({ phase: z.enum(["start", "end"]) }),
  reset: async ({ seed }) => ({ state: { seed }, observation: { phase: "start" } }),
  // @ts-expect-error: not an observation
  step: ({ state }) => ({ observation: { phase: "middle" }, reward: state.seed }),
});

defineEnvironment({
  name: "tools-alone",
  tools: {
    echo: {
      description: "",
      input: z.object({ text: z.string() }),
      run: ({ input }) => ({ result: input.text.trim() }),
    },
  },
  rubric: () => (step) => "tool_name" in step.observation && step.action.type === "call_tool",
});
