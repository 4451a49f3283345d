import type { JsonObject } from "../../support/json.js";
import { objectsIn } from "../../support/json.js";
import { type Api, callApi } from "../api.js";
import { type ChatModel, ModelError, ModelUnavailable, type Tokens } from "../chat.js";
import { apiBase } from "../endpoint.js";
import { chatBody, choiceOf, openAiApi, REASONING_KEYS, readChatReply } from "../openai.js";
import { askLlamaCpp } from "./llama-cpp.js";
import { type Engine, idsIn, logprobEntries, NotCaptured } from "./tokens.js";

export interface EngineOptions {
  /** The base URL of vLLM, SGLang or llama.cpp. */
  endpoint: string;
  model: string;
  apiKey?: string | undefined;
  /** Replaces the caller's own. Default: 1. */
  temperature?: number | undefined;
  /** For the first look at the engine. */
  signal?: AbortSignal | undefined;
}

/** What a caller may ask for. How tokens are sampled and reported is the run's to say. */
const PASSED_ON = [
  "messages",
  "tools",
  "max_tokens",
  "stop",
  "tool_choice",
  "parallel_tool_calls",
  "response_format",
  "chat_template_kwargs",
  "reasoning_effort",
];

/** Spelt out, since an engine's defaults and a model's own configuration both truncate. */
const UNTRUNCATED = { top_p: 1, min_p: 0, presence_penalty: 0, frequency_penalty: 0 };

const VLLM_SAMPLING = { top_k: -1, repetition_penalty: 1 };

const FIRST_REQUEST = { messages: [{ role: "user", content: "Hello" }], max_tokens: 1 };

/** Rounding can put a certain token's log-probability just above 0. */
const ROUNDING = 1e-5;

/** vLLM and SGLang take the same request. SGLang puts the prompt's ids on the choice, and has had two names for the rest. */
const askVllm: Engine = async (api, request, signal) => {
  const asked = { ...VLLM_SAMPLING, return_token_ids: true, logprobs: true, top_logprobs: 0 };
  const body = await callApi(api, `${api.base}/chat/completions`, { ...request, ...asked }, signal);
  const reply = readChatReply(body);
  const choice = choiceOf(body);
  const promptIds = idsIn(body.prompt_token_ids ?? choice.prompt_token_ids, "prompt");
  const completionIds = idsIn(choice.response_token_ids ?? choice.token_ids, "completion");
  const entries = logprobEntries(choice);
  const named = entries.map(({ token }) => /^token_id:(\d+)$/.exec(String(token))?.[1]);
  if (named.some((id, index) => id !== undefined && Number(id) !== completionIds[index])) {
    throw new NotCaptured("its log-probabilities are for other tokens than its ids");
  }
  return {
    ...reply,
    tokens: { promptIds, completionIds, logprobs: entries.map(({ logprob }) => Number(logprob ?? Number.NaN)) },
  };
};

function checked({ promptIds, completionIds, logprobs }: Tokens): Tokens {
  if (logprobs.length !== completionIds.length) {
    throw new NotCaptured(`it has ${completionIds.length} completion ids and ${logprobs.length} log-probabilities`);
  }
  if (logprobs.some((logprob) => logprob !== null && !(Number.isFinite(logprob) && logprob <= ROUNDING))) {
    throw new NotCaptured("a log-probability is not a finite number of at most 0");
  }
  return { promptIds, completionIds, logprobs: logprobs.map((logprob) => logprob && Math.min(logprob, 0)) };
}

async function isLlamaCpp(api: Api, signal: AbortSignal): Promise<boolean> {
  const { data } = await callApi(api, `${api.base}/models`, undefined, signal).catch((error): JsonObject => {
    if (error instanceof ModelError && error.status !== undefined) return {};
    throw error;
  });
  return objectsIn(data).some(({ owned_by }) => owned_by === "llamacpp");
}

/**
 * Whether the engine reports log-probabilities from before the temperature, as vLLM does by default. Doubling the
 * temperature halves the gap between two tokens in the distribution that is sampled, and leaves it alone in the raw one.
 */
async function reportsRawLogprobs(api: Api, model: string, signal: AbortSignal): Promise<boolean> {
  async function gapAt(temperature: number): Promise<number> {
    const asked = { ...FIRST_REQUEST, ...UNTRUNCATED, ...VLLM_SAMPLING, model, temperature, logprobs: true };
    const body = await callApi(api, `${api.base}/chat/completions`, { ...asked, top_logprobs: 5 }, signal);
    const top = objectsIn(logprobEntries(choiceOf(body))[0]?.top_logprobs).map(({ logprob }) => Number(logprob));
    // The sampled token may be listed with the likeliest ones, so the last place is not the same token each time.
    const [first = 0, , third = first] = top.sort((a, b) => b - a);
    return first - third;
  }
  const [atOne, atTwo] = await Promise.all([gapAt(1), gapAt(2)]);
  return atOne > 0 && atTwo > 0.75 * atOne;
}

/**
 * A model whose every reply carries the engine's own token ids and log-probabilities. It asks for one token first, and
 * throws if the engine cannot give them.
 */
export async function capturingModel(options: EngineOptions): Promise<ChatModel> {
  const { model, temperature = 1, signal = new AbortController().signal } = options;
  const api = openAiApi(apiBase(options.endpoint), options.apiKey);
  const ask = (await isLlamaCpp(api, signal)) ? askLlamaCpp : askVllm;
  const call: ChatModel = async (request, signal) => {
    const passed = Object.entries(chatBody(model, request, REASONING_KEYS)).filter(([key]) => PASSED_ON.includes(key));
    const reply = await ask(api, { ...Object.fromEntries(passed), ...UNTRUNCATED, model, temperature }, signal);
    return { ...reply, tokens: checked(reply.tokens) };
  };
  await call(FIRST_REQUEST, signal).catch((error) => {
    if (!(error instanceof ModelError) || error instanceof ModelUnavailable) throw error;
    const fix =
      "Training data needs llama.cpp, a recent SGLang, or vLLM with --return-tokens-as-token-ids --logprobs-mode processed_logprobs. --eval needs no ids.";
    throw new ModelUnavailable(error.message, error.status, fix);
  });
  // At temperature 1 the two distributions are the same.
  if (ask === askVllm && temperature !== 1 && (await reportsRawLogprobs(api, model, signal))) {
    throw new ModelUnavailable(
      `The engine's log-probabilities leave out the temperature, so they are not those of sampling at ${temperature}.`,
      undefined,
      "Start vLLM with --logprobs-mode processed_logprobs, or leave out --temperature.",
    );
  }
  return call;
}
