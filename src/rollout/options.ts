import type { HubOptions } from "../hub/hub.js";
import type { BuildSettings, Provider } from "../sandbox/provider.js";
import type { ProviderKind } from "../sandbox/providers.js";
import type { JsonObject } from "../support/json.js";
import type { WorkOptions } from "../support/progress.js";

export const PLAYERS = ["scripted", "random", "oracle", "openai", "anthropic"] as const;
export const REWARD_MEASURES = ["last", "sum"] as const;

export const DEFAULTS = {
  numEpisodes: 10,
  maxTurns: 9,
  concurrency: 4,
  temperature: 0.2,
  maxTokens: 200,
  episodeTimeoutSeconds: 3600,
};

/** Each is the flag of the same name; `openenv collect --help` and docs/rollouts.md explain them. */
export interface CollectOptions extends WorkOptions {
  outputDir: string;
  numEpisodes?: number | undefined;
  episodeIdPrefix?: string | undefined;
  /** Default: true. */
  resume?: boolean | undefined;
  eval?: boolean | undefined;
  keepLosses?: boolean | undefined;
  reward?: (typeof REWARD_MEASURES)[number] | undefined;
  passReward?: number | undefined;

  seed?: number | undefined;
  groupSize?: number | undefined;
  split?: string | undefined;
  resetOptions?: JsonObject | undefined;
  datasetConfig?: JsonObject | undefined;
  maxTurns?: number | undefined;
  /** In seconds. */
  episodeTimeout?: number | undefined;

  /** The player. */
  provider?: (typeof PLAYERS)[number] | undefined;
  model?: string | undefined;
  llmEndpoint?: string | undefined;
  llmPort?: number | undefined;
  temperature?: number | undefined;
  maxTokens?: number | undefined;
  systemPrompt?: string | undefined;
  /** A shell command line. */
  agent?: string | undefined;
  capture?: boolean | undefined;

  baseUrl?: string | undefined;
  sandbox?: ProviderKind | Provider | undefined;
  concurrency?: number | undefined;
  createsPerSec?: number | undefined;
  isolate?: boolean | undefined;
  /** For the environment's server. */
  env?: Record<string, string> | undefined;
  build?: BuildSettings | undefined;

  pushToHub?: string | undefined;
  private?: boolean | undefined;
  commitMessage?: string | undefined;
  allowSecret?: string[] | undefined;
  hub?: Pick<HubOptions, "endpoint" | "token"> | undefined;
}
