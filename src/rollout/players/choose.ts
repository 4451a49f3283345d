import { anthropicApi, anthropicModel } from "../../models/anthropic.js";
import type { Api } from "../../models/api.js";
import { capturingModel } from "../../models/capture/engines.js";
import type { ChatModel } from "../../models/chat.js";
import { apiBase } from "../../models/endpoint.js";
import type { Notify } from "../../models/fallbacks.js";
import { chatModel, chatOrResponsesModel, openAiApi } from "../../models/openai.js";
import { responsesModel } from "../../models/responses.js";
import type { OpenedTarget } from "../../play/open/opened.js";
import { UsageError } from "../../support/errors.js";
import { withProgress } from "../../support/progress.js";
import type { Settings } from "../settings.js";
import { baselinePlayer } from "./baseline.js";
import { modelPlayer } from "./model.js";
import type { Player } from "./player.js";

function keyFrom(...names: string[]): string | undefined {
  const name = names.find((one) => process.env[one]?.trim());
  const key = name && process.env[name]?.trim();
  if (!key || /^[\x21-\x7e]+$/.test(key)) return key;
  throw new UsageError(`${name} holds a space or a character outside ASCII.`, "Copy the key again.");
}

function requireKey(name: string): string {
  const key = keyFrom(name, "API_KEY");
  if (!key) throw new UsageError("No API key was found.", `Set ${name}, or API_KEY.`);
  return key;
}

const OPENAI_URL = "https://api.openai.com";

/** OpenAI's newer models reason and call tools only on the Responses API. An agent may send what only chat takes. */
function openAiModel(api: Api, model: string, { llmApi, agent }: Settings, notify: Notify): ChatModel {
  const chosen = llmApi ?? (api.base === `${OPENAI_URL}/v1` && !agent ? "responses" : "either");
  return { chat: chatModel, responses: responsesModel, either: chatOrResponsesModel }[chosen](api, model, notify);
}

/** The variables are those that the official clients read, with the meaning that each gives its own. */
function hostedModel(model: string, settings: Settings, notify: Notify): ChatModel {
  const { OPENAI_BASE_URL, ANTHROPIC_BASE_URL } = process.env;
  if (settings.player === "openai") {
    const base = apiBase(OPENAI_BASE_URL || OPENAI_URL, undefined, "OPENAI_BASE_URL");
    return openAiModel(openAiApi(base, requireKey("OPENAI_API_KEY")), model, settings, notify);
  }
  const root = (ANTHROPIC_BASE_URL || "https://api.anthropic.com").trim().replace(/(\/v1)?\/*$/, "");
  const base = apiBase(`${root}/v1`, undefined, "ANTHROPIC_BASE_URL");
  return anthropicModel(anthropicApi(base, requireKey("ANTHROPIC_API_KEY")), model, notify);
}

/** The model that the settings name, if any. One whose tokens are wanted is tried out, before any sandbox is made. */
export async function modelFor(settings: Settings): Promise<ChatModel | undefined> {
  const { model, apiBase: endpoint, temperature, signal } = settings;
  if (model === undefined) return undefined;
  const notify = (text: string): void => settings.onProgress?.({ kind: "warning", text });
  if (endpoint === undefined) return hostedModel(model, settings, notify);
  const apiKey = keyFrom("OPENAI_API_KEY");
  if (!settings.capture) return openAiModel(openAiApi(endpoint, apiKey), model, settings, notify);
  return withProgress(settings, "Asking the engine for token ids", () =>
    capturingModel({ endpoint, model, apiKey, temperature, signal }),
  );
}

export async function playerFor(
  target: OpenedTarget,
  model: ChatModel | undefined,
  settings: Settings,
): Promise<Player> {
  if (settings.player === "oracle") return (await import("./oracle.js")).oraclePlayer(target, settings);
  if (!model) return baselinePlayer(settings);
  if (settings.agent === undefined) return modelPlayer(model, target, settings);
  return (await import("../agent/player.js")).agentPlayer({ command: settings.agent, target, model, settings });
}
