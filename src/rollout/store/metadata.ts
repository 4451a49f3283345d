import { existsSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf, OpenEnvError } from "../../support/errors.js";
import { isObject, type JsonObject, showValue } from "../../support/json.js";
import { redactSecrets } from "../../support/secrets.js";
import { decodeText, UndecodableText } from "../../support/text.js";
import type { Settings } from "../settings.js";
import type { Target } from "../targets/target.js";
import { checkVersion, FORMAT_VERSION } from "./version.js";

/** `metadata.json`: its version, the reference's keys, and under `settings` all else that decides what an episode holds. */
export function metadataOf(target: Target, settings: Settings, total: number) {
  const { llmEndpoint, agent } = settings;
  return {
    format_version: FORMAT_VERSION,
    env: target.label,
    env_base_url: target.url ?? null,
    provider: settings.player,
    model: settings.model ?? null,
    llm_endpoint: llmEndpoint?.trim() ?? null,
    llm_port: settings.llmPort ?? null,
    num_episodes_requested: total,
    temperature: settings.temperature ?? null,
    keep_losses: settings.keepLosses,
    settings: {
      environment: target.identity,
      eval: settings.eval,
      capture: settings.capture,
      reward: settings.reward,
      seed: settings.seed,
      group_size: settings.groupSize,
      split: settings.split ?? null,
      reset_options: settings.resetOptions ?? null,
      dataset_config: settings.datasetConfig ?? null,
      max_turns: settings.maxTurns,
      max_tokens: settings.maxTokens ?? null,
      system_prompt: settings.systemPrompt ?? null,
      agent: agent === undefined ? null : redactSecrets(agent),
    },
  };
}

export type Metadata = ReturnType<typeof metadataOf>;

/** The stored metadata, ours or the reference's; undefined if there is no such file. */
export function readMetadata(path: string): JsonObject | undefined {
  if (!existsSync(path)) return undefined;
  const refusal = (cause: string): OpenEnvError =>
    new OpenEnvError(`${path} is not the metadata of a run: ${cause}.`, {
      fix: "Fix it, use another --output-dir, or add --no-resume to set it aside.",
    });
  let stored: unknown;
  try {
    stored = JSON.parse(decodeText(readFileSync(path)).text);
  } catch (error) {
    if (error instanceof UndecodableText) throw refusal(`line ${error.line} ${error.message}`);
    throw error instanceof SyntaxError
      ? refusal(`it is not valid JSON (${messageOf(error).replace(/\s+/g, " ")})`)
      : error;
  }
  if (!isObject(stored)) throw refusal("it is not a JSON object");
  checkVersion(stored.format_version, path);
  const missing = ["env", "num_episodes_requested"].find((key) => !Object.hasOwn(stored, key));
  if (missing) throw refusal(`it has no ${missing}`);
  return stored;
}

/**
 * What must not change within a run. Addresses may, since servers move, and so may the number of episodes. The seed is
 * checked against each episode instead, so that a new prefix can bring a new one.
 */
function fixedPartOf(
  { env, provider, model, temperature, keep_losses, settings }: JsonObject,
  isOurs: boolean,
): JsonObject {
  const { seed: _seed, ...ours } = isObject(settings) ? settings : {};
  const shared = { provider, model, temperature, keep_losses };
  // The reference writes training data with no tokens, and records little else.
  return isOurs ? { ...shared, ...ours } : { ...shared, env, eval: ours.eval ?? false, capture: ours.capture ?? false };
}

/** How a run differs from the one that is stored, a line for each setting. */
export function differences(stored: JsonObject, current: JsonObject): string[] {
  const isOurs = isObject(stored.settings);
  const before = fixedPartOf(stored, isOurs);
  return Object.entries(fixedPartOf(current, isOurs))
    .filter(([key, value]) => !isDeepStrictEqual(before[key] ?? null, value))
    .map(([key, value]) => `${key} was ${showValue(before[key] ?? null, 60)}, and is now ${showValue(value, 60)}`);
}
