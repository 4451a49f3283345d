import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { collect } from "../../src/rollout/collect.js";
import { defineEnvironment, serve } from "../../src/runtime/index.js";
import { folderWith } from "../support/folders.js";
import { peer } from "../support/peers.js";

export const modelClients = peer(
  "the official model clients in TEST_MODEL_CLIENTS",
  () => process.env.TEST_MODEL_CLIENTS,
);
export const clientsPython = () =>
  join(process.env.TEST_MODEL_CLIENTS, process.platform === "win32" ? "Scripts" : "bin", "python");

export const readJson = (folder, file) => JSON.parse(readFileSync(join(folder, file), "utf8"));

/** The episodes of a file, by id. */
export function episodesIn(folder, file = "results.jsonl") {
  const path = join(folder, file);
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
  return lines.map((line) => JSON.parse(line)).sort((a, b) => a.episode_id.localeCompare(b.episode_id));
}

export const idsIn = (folder, file) => episodesIn(folder, file).map(({ episode_id }) => episode_id);
export const ids = (...numbers) => numbers.map((number) => `ep-${String(number).padStart(6, "0")}`);

/** Runs `collect` into a new folder, unless one is given. */
export async function collected(target, options = {}) {
  const warnings = [];
  const { outputDir = folderWith() } = options;
  const onProgress = (event) => event.kind === "warning" && warnings.push(event.text);
  const summary = await collect(target, { onProgress, ...options, outputDir });
  return { summary, warnings, folder: outputDir, episodes: episodesIn(outputDir) };
}

export const serving = (environment, options = {}) =>
  serve(environment, { port: 0, handleSignals: false, log: () => {}, ...options });

/** One step, which pays `pay(seed)`. */
export const paying = (pay) =>
  defineEnvironment({
    name: "paying",
    action: z.object({ move: z.int() }),
    observation: z.object({}),
    reset: ({ seed }) => ({ state: { seed }, observation: {} }),
    step: async ({ state }) => ({ observation: {}, reward: await pay(state.seed), done: true }),
  });

/** Pays 1 for saying the seed's word, within three tries. */
export const parrot = defineEnvironment({
  name: "parrot",
  description: "Repeat the word.",
  action: z.object({ word: z.string() }),
  observation: z.object({ say: z.string() }),
  reset: ({ seed }) => ({ state: { word: `word${seed}` }, observation: { say: `word${seed}` } }),
  step: ({ state, action, stepCount }) =>
    action.word === state.word
      ? { observation: { say: "Right." }, reward: 1, done: true }
      : { observation: { say: "Again." }, reward: 0, done: stepCount === 3 },
});

/** One pixel, in base64. */
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/** Shows `shot(step)`, and pays 1 at its last step. */
export const camera = (shot = () => PNG, steps = 2) =>
  defineEnvironment({
    name: "camera",
    action: z.object({ word: z.string() }),
    observation: z.object({ hint: z.string(), shot: z.string() }),
    reset: () => ({ observation: { hint: "Look.", shot: shot(0) } }),
    step: ({ stepCount }) => ({
      observation: { hint: "Again.", shot: shot(stepCount) },
      reward: Number(stepCount === steps),
      done: stepCount === steps,
    }),
  });

export const wordIn = (messages) => /word\d+/.exec(JSON.stringify(messages))[0];
