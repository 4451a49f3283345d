import type { TaskChoice } from "../harbor/environment/task-choice.js";
import type { HubOptions } from "../hub/hub.js";
import type { BuildSettings, Provider } from "../sandbox/provider.js";
import type { ProviderKind } from "../sandbox/providers.js";
import type { JsonObject } from "../support/json.js";
import type { WorkOptions } from "../support/progress.js";

export const PLAYERS = ["scripted", "random", "oracle", "openai", "anthropic"] as const;
export const LLM_APIS = ["chat", "responses"] as const;
export const REWARD_MEASURES = ["last", "sum"] as const;

export const DEFAULTS = {
  numEpisodes: 10,
  maxTurns: 9,
  /** Work in a terminal takes many small steps. */
  maxTerminalTurns: 200,
  concurrency: 4,
  episodeTimeoutSeconds: 3600,
};

/** Each is the flag of the same name; `openenv collect --help` and docs/rollouts.md explain them. */
export interface CollectOptions extends WorkOptions, Omit<TaskChoice, "env"> {
  outputDir: string;
  numEpisodes?: number | undefined;
  episodeIdPrefix?: string | undefined;
  /** Default: true. */
  resume?: boolean | undefined;
  allowChanges?: boolean | undefined;
  eval?: boolean | undefined;
  keepLosses?: boolean | undefined;
  reward?: (typeof REWARD_MEASURES)[number] | undefined;
  passReward?: number | undefined;

  seed?: number | undefined;
  groupSize?: number | undefined;
  split?: string | undefined;
  /** The path of a task file. */
  tasks?: string | undefined;
  resetOptions?: JsonObject | undefined;
  datasetConfig?: JsonObject | undefined;
  maxTurns?: number | undefined;
  /** In seconds. */
  episodeTimeout?: number | undefined;

  player?: (typeof PLAYERS)[number] | undefined;
  /** The reference's name for `player`. */
  provider?: (typeof PLAYERS)[number] | undefined;
  model?: string | undefined;
  llmEndpoint?: string | undefined;
  llmPort?: number | undefined;
  llmApi?: (typeof LLM_APIS)[number] | undefined;
  temperature?: number | undefined;
  maxTokens?: number | undefined;
  systemPrompt?: string | undefined;
  toolCalls?: boolean | undefined;
  /** Default: true. */
  images?: boolean | undefined;
  /** A shell command line. */
  agent?: string | undefined;
  capture?: boolean | undefined;

  baseUrl?: string | undefined;
  sandbox?: ProviderKind | Provider | undefined;
  concurrency?: number | undefined;
  createsPerSec?: number | undefined;
  isolate?: boolean | undefined;
  /** For the environment's server, or the `${NAME}` of a Harbor task. */
  env?: Record<string, string> | undefined;
  build?: BuildSettings | undefined;

  pushToHub?: string | undefined;
  private?: boolean | undefined;
  commitMessage?: string | undefined;
  allowSecret?: string[] | undefined;
  hub?: Pick<HubOptions, "endpoint" | "token"> | undefined;
}
