import type { Plan } from "../../package/manifest/plan.js";
import { WireFault } from "../../play/wire/fault.js";
import { PackageFault } from "../../support/faults.js";
import type { JsonObject } from "../../support/json.js";
import type { CheckContext } from "../check.js";
import { seedAfter } from "../evidence/plan-episode.js";
import { explainFault, type Server, wireOptions, withServer } from "../evidence/server.js";
import type { Transcript } from "../report.js";
import { rewardOf } from "./score.js";

const MAX_EPISODE_BYTES = 256 * 1024 * 1024;
/** Past this, an episode's later observations are played but not kept. */
const KEPT_BYTES = 1024 * 1024;
const PROBE_TIMEOUT_MS = 30_000;

export type Start = Plan["reset"];

export interface Episode {
  start: Start;
  /** Every action that was sent. The last has no result if the server refused it or died of it. */
  actions: JsonObject[];
  /** The reset's, then each step's: `observation`, `reward`, `done` and whatever else the server sent. */
  results: JsonObject[];
  /** What cut the episode short. */
  fault?: PackageFault | undefined;
}

/** Chooses the next action, or stops with undefined. `step` counts from 0. */
export type Player = (result: JsonObject, step: number) => JsonObject | undefined | Promise<JsonObject | undefined>;

export interface Match {
  start: Start;
  player: Player;
  /** An action that the author never meant may hang the server, and is not worth a whole episode's wait. */
  isProbe?: boolean;
}

export const startAt = (plan: Plan, offset: number): Start => ({ ...plan.reset, seed: seedAfter(plan, offset) });

export const replayOf = ({ start, actions }: Pick<Episode, "start" | "actions">): Match => ({
  start,
  player: (_, step) => actions[step],
});

export const isDone = ({ results }: Episode): boolean => results.at(-1)?.done === true;

const bareResult = (result: JsonObject): JsonObject => ({
  reward: rewardOf(result) ?? null,
  done: result.done === true,
});

/** An episode that is cheap to keep. */
export const withoutObservations = (episode: Episode): Episode => ({
  ...episode,
  results: episode.results.map(bareResult),
});

/** How long a probe's episode may take. */
export const probeTimeoutMs = (context: CheckContext): number =>
  Math.min(wireOptions(context).timeoutMs, PROBE_TIMEOUT_MS);

export const isRefusal = (fault: unknown): boolean => fault instanceof WireFault && fault.kind === "refused";

async function playInto(episode: Episode, context: CheckContext, server: Server, match: Match): Promise<void> {
  const { options, seed, episode_id } = match.start;
  const timeoutMs = match.isProbe ? probeTimeoutMs(context) : wireOptions(context).timeoutMs;
  await using connection = await server.connect({ timeoutMs, maxBytes: MAX_EPISODE_BYTES });
  try {
    let exchange = await connection.reset({ ...options, seed, episode_id });
    for (let bytes = 0; ; ) {
      const { data, raw } = exchange;
      episode.results.push(bytes < KEPT_BYTES ? data : bareResult(data));
      bytes += raw.length;
      const action = data.done === true ? undefined : await match.player(data, episode.actions.length);
      if (!action) return;
      episode.actions.push(action);
      exchange = await connection.step(action);
    }
  } catch (error) {
    if (!isRefusal(error)) throw error;
    episode.fault = error as WireFault;
  }
}

async function recorded({ start }: Match, playOut: (episode: Episode) => Promise<void>): Promise<Episode> {
  const episode: Episode = { start, actions: [], results: [] };
  try {
    await playOut(episode);
  } catch (error) {
    if (!(error instanceof PackageFault)) throw error;
    episode.fault = error;
  }
  return episode;
}

/** Plays one episode on the shared server, in a session of its own. What the package does wrong ends up in `fault`. */
export const play = (context: CheckContext, match: Match): Promise<Episode> =>
  recorded(match, (episode) => withServer(context, (server) => playInto(episode, context, server, match)));

/** The same, on a server of the caller's. */
export const playOn = (context: CheckContext, server: Server, match: Match): Promise<Episode> =>
  recorded(match, (episode) =>
    playInto(episode, context, server, match).catch(async (error) => {
      throw await explainFault(server, error);
    }),
  );

/** Tells whether `seconds` have passed since the call. */
export function timeBudget(seconds: number): () => boolean {
  const end = performance.now() + seconds * 1000;
  return () => performance.now() > end;
}

export const toTranscript = (player: string, { start, actions, results }: Episode): Transcript => ({
  player,
  seed: start.seed,
  turns: results.map(({ observation, reward, done }, index) => ({
    ...(index > 0 && { action: actions[index - 1] }),
    observation,
    reward,
    done,
  })),
});
