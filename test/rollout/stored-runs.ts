// The runs behind the folders of stored/. A folder there is what a release wrote, and never changes.
import { z } from "zod";
import { defineEnvironment } from "../../src/runtime/index.js";
import { calling, startEngine } from "./model-servers.js";
import { collected, serving } from "./support.js";

/** By its task: a win, a half, a loss, no reward, no end, and a crash. */
const dice = defineEnvironment({
  name: "dice",
  version: "1.0.0",
  description: "Roll.",
  tasks: { test: ["win", "half", "loss", "unpaid", "endless", "crash"] },
  resetOptions: z.object({ sides: z.int().optional() }),
  action: z.object({ roll: z.int().min(1).max(6) }),
  observation: z.object({ face: z.string() }),
  reset: ({ task }) => ({ state: { task }, observation: { face: "⚀" } }),
  step({ state: { task } }) {
    if (task === "crash") throw new Error("The die fell.");
    const reward = { win: 1, half: 0.5, loss: -1, unpaid: null, endless: 0 }[task];
    return { observation: { face: "⚅" }, reward, done: task !== "endless" };
  },
});

const RUNS = {
  training: (llmEndpoint) => ({ llmEndpoint, model: "tiny", capture: true, systemPrompt: "Play.", maxTokens: 50 }),
  evaluation: () => ({ eval: true, provider: "random", reward: "sum", resetOptions: { sides: 6 } }),
};

/** Plays one of the runs into a folder, or goes on with it there. */
export async function playStoredRun(name, outputDir, numEpisodes = 6) {
  await using server = await serving(dice);
  await using engine = await startEngine(() => calling("act", { roll: 6 }));
  const shared = { outputDir, numEpisodes, split: "test", seed: 3, maxTurns: 2, concurrency: 1 };
  return await collected(server.url, { ...shared, ...RUNS[name](engine.url) });
}
