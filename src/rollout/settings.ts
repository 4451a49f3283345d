import { apiBase } from "../models/endpoint.js";
import { UsageError } from "../support/errors.js";
import { type CollectOptions, DEFAULTS, PLAYERS } from "./options.js";

const MAX_PREFIX_LENGTH = 64;
/** Seeds must fit the 32 bits that most generators take. */
export const MAX_SEED = 2 ** 31 - 1;
const MAX_EPISODES = 10_000_000;
/** For players that end an episode by themselves. */
const AMPLE_TURNS = 10_000;

const WHOLE_NUMBERS = {
  numEpisodes: [1, MAX_EPISODES],
  groupSize: [1, MAX_EPISODES],
  concurrency: [1, 10_000],
  maxTurns: [1, Number.MAX_SAFE_INTEGER],
  maxTokens: [1, Number.MAX_SAFE_INTEGER],
  seed: [0, MAX_SEED],
  episodeTimeout: [1, 7 * 24 * 3600],
} satisfies Partial<Record<keyof CollectOptions, [number, number]>>;

const flagOf = (option: string): string => `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

function checkValues(options: CollectOptions): void {
  for (const [name, [least, most]] of Object.entries(WHOLE_NUMBERS)) {
    const value = options[name as keyof typeof WHOLE_NUMBERS];
    if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) continue;
    throw new UsageError(`${flagOf(name)} is ${value}.`, `Give a whole number from ${least} to ${most}.`);
  }
  for (const name of ["outputDir", "episodeIdPrefix", "model", "agent", "split"] as const) {
    if (options[name]?.trim() === "") throw new UsageError(`${flagOf(name)} is empty.`, "Give it a value.");
  }
  if ((options.episodeIdPrefix?.length ?? 0) > MAX_PREFIX_LENGTH) {
    throw new UsageError("--episode-id-prefix is too long.", `Use at most ${MAX_PREFIX_LENGTH} characters.`);
  }
  if (options.provider && !PLAYERS.includes(options.provider)) {
    throw new UsageError(`There is no player "${options.provider}".`, `Use one of ${PLAYERS.join(", ")}.`);
  }
  const forPush = (["private", "commitMessage", "allowSecret"] as const).find((name) => options[name]);
  if (forPush && options.pushToHub === undefined) {
    throw new UsageError(`${flagOf(forPush)} needs --push-to-hub.`, "Add --push-to-hub OWNER/NAME.");
  }
  const taken = ["seed", "episode_id"].find((key) => key in (options.resetOptions ?? {}));
  if (taken) {
    throw new UsageError(`--reset-options cannot set ${taken}.`, "Use --seed and --episode-id-prefix.");
  }
}

function checkPlayer(options: CollectOptions, usesModel: boolean): void {
  const { provider, model, llmEndpoint, llmPort } = options;
  if (llmEndpoint !== undefined && (provider === "random" || provider === "oracle")) {
    throw new UsageError(`--provider ${provider} and --llm-endpoint name two players.`, "Leave one out.");
  }
  if (usesModel && !model) {
    throw new UsageError("--model is required with a hosted provider or --llm-endpoint.", "Add --model NAME.");
  }
  if (llmPort !== undefined && llmEndpoint === undefined) {
    throw new UsageError("--llm-port needs --llm-endpoint.", `Try --llm-endpoint http://localhost:${llmPort}.`);
  }
  const idle = (["agent", "capture", "model"] as const).find((name) => !usesModel && options[name]);
  if (idle) {
    throw new UsageError(
      `${flagOf(idle)} needs a model server.`,
      "Add --llm-endpoint URL, or --provider openai or anthropic.",
    );
  }
  if (options.agent && options.systemPrompt !== undefined) {
    throw new UsageError("--system-prompt does not apply to --agent.", "The agent writes its own prompts.");
  }
}

function checkCapture({ eval: isEval, llmEndpoint, temperature }: CollectOptions): void {
  if (isEval) throw new UsageError("--eval exports no training data, so it takes no --capture.", "Leave one out.");
  if (llmEndpoint === undefined) {
    const fix = "Use --llm-endpoint with vLLM, SGLang or llama.cpp, or score the player with --eval.";
    throw new UsageError("Training data needs token ids, and hosted APIs give none.", fix);
  }
  if (temperature === 0) {
    throw new UsageError("Log-probabilities mean nothing at temperature 0.", "Give a positive --temperature.");
  }
}

/** The options, checked against each other, with their defaults. */
export function settingsFrom(options: CollectOptions) {
  checkValues(options);
  const { agent, llmEndpoint, llmPort } = options;
  const player = llmEndpoint === undefined ? (options.provider ?? "scripted") : ("openai-compatible" as const);
  const usesModel = player === "openai" || player === "anthropic" || player === "openai-compatible";
  checkPlayer(options, usesModel);
  const capture = options.capture ?? (agent !== undefined && !options.eval);
  if (capture) checkCapture(options);
  return {
    ...options,
    player,
    capture,
    apiBase: llmEndpoint === undefined ? undefined : apiBase(llmEndpoint, llmPort),
    episodeIdPrefix: options.episodeIdPrefix ?? "ep",
    resume: options.resume ?? true,
    eval: options.eval ?? false,
    keepLosses: options.keepLosses ?? false,
    reward: options.reward ?? "last",
    seed: options.seed ?? 0,
    groupSize: options.groupSize ?? 1,
    concurrency: options.concurrency ?? DEFAULTS.concurrency,
    episodeTimeout: options.episodeTimeout ?? DEFAULTS.episodeTimeoutSeconds,
    maxTurns: options.maxTurns ?? (agent || player === "oracle" ? AMPLE_TURNS : DEFAULTS.maxTurns),
    // An agent keeps its own sampling, unless its tokens are captured.
    temperature: options.temperature ?? (capture ? 1 : agent ? undefined : DEFAULTS.temperature),
    maxTokens: options.maxTokens ?? (agent ? undefined : DEFAULTS.maxTokens),
  };
}

export type Settings = ReturnType<typeof settingsFrom>;
