import { type TrainingTrace, trainingTrace } from "../models/capture/trace.js";
import { ModelUnavailable } from "../models/chat.js";
import type { Client } from "../runtime/client/types.js";
import { EnvironmentError, hasCode } from "../runtime/errors.js";
import type { ToolDescription } from "../runtime/types.js";
import { delay } from "../support/async.js";
import { messageOf, OpenEnvError } from "../support/errors.js";
import { ProviderUnavailable, UnsupportedSpec } from "../support/faults.js";
import { redactSecrets } from "../support/secrets.js";
import { Episode, isRefusal, unplayed } from "./episode.js";
import { type Player, Unplayable } from "./players/player.js";
import { type Description, presentationOf } from "./presentation.js";
import type { EpisodeRecord } from "./record.js";
import type { Assignment } from "./schedule.js";
import type { Settings } from "./settings.js";
import type { Session, Target } from "./targets/target.js";

/** How long to wait for a server that others have filled. */
const CAPACITY_PATIENCE_MS = 5 * 60_000;
const MAX_CAPACITY_PAUSE_MS = 2000;

export interface Played {
  record: EpisodeRecord;
  trace?: TrainingTrace | undefined;
}

const listTools = (client: Client): Promise<ToolDescription[]> =>
  client.listTools().catch((error) => (isRefusal(error) ? [] : Promise.reject(error)));

/** Whether the run should stop, as opposed to going on with the next episode. */
const isFatal = (error: unknown): boolean =>
  [Unplayable, ModelUnavailable, ProviderUnavailable, UnsupportedSpec].some((kind) => error instanceof kind) ||
  !(error instanceof OpenEnvError || error instanceof EnvironmentError);

/** Plays single episodes of one target with one player. */
export class Referee {
  /** Sessions of ours that the server has admitted. */
  #admitted = 0;
  #hasWarnedOfCapacity = false;

  constructor(
    private readonly target: Target,
    private readonly description: Description,
    private readonly player: Player,
    private readonly settings: Settings,
  ) {}

  /** An episode's own failure is in its record. What is thrown ends the run. */
  async play(assignment: Assignment, runSignal: AbortSignal): Promise<Played> {
    let lastAdmittedAt = Date.now();
    for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 2, MAX_CAPACITY_PAUSE_MS)) {
      try {
        return await this.#attempt(assignment, runSignal);
      } catch (error) {
        if (!hasCode(error, "CAPACITY_REACHED")) throw error;
        if (this.#admitted > 0) lastAdmittedAt = Date.now();
        if (Date.now() - lastAdmittedAt > CAPACITY_PATIENCE_MS) throw new Unplayable(error.message);
        // A server may still be counting the session that has just ended.
        if (this.#admitted > 0 || pauseMs === MAX_CAPACITY_PAUSE_MS) this.#warnOfCapacity(error.message);
        await delay(pauseMs * (0.5 + Math.random()), runSignal);
      }
    }
  }

  #warnOfCapacity(message: string): void {
    if (!this.#hasWarnedOfCapacity)
      this.settings.onProgress?.({ kind: "warning", text: `Episodes wait their turn. ${message}` });
    this.#hasWarnedOfCapacity = true;
  }

  async #attempt(assignment: Assignment, runSignal: AbortSignal): Promise<Played> {
    const { episodeTimeout, reward: measure } = this.settings;
    const limit = new AbortController();
    const late = new OpenEnvError(`The episode took over ${episodeTimeout} s (--episode-timeout).`);
    const signal = AbortSignal.any([runSignal, limit.signal]);
    // Without a server no episode has begun, so that is no episode's failure.
    const session = await this.target.open(signal);
    const timer = setTimeout(() => limit.abort(late), episodeTimeout * 1000);
    let episode: Episode | undefined;
    try {
      episode = await this.#begin(assignment, session, signal);
      this.#admitted++;
      if (!episode.done) await this.player.play(episode);
      await episode.finish();
      return { record: episode.record(measure), trace: this.#traceOf(episode) };
    } catch (thrown) {
      runSignal.throwIfAborted();
      const error = limit.signal.aborted ? late : thrown;
      if (isFatal(error) || (!episode && hasCode(error, "CAPACITY_REACHED"))) throw error;
      // An empty text would read as no failure, and a bare `assert` in a Python server gives one.
      const causes = [
        messageOf(error).trim() || "The environment raised an error with no message.",
        await session.condemn?.(),
      ];
      const record = episode?.record(measure) ?? unplayed(assignment);
      return {
        record: { ...record, reward: null, extra: { ...record.extra, error: redactSecrets(causes.join(" ").trim()) } },
      };
    } finally {
      clearTimeout(timer);
      await session[Symbol.asyncDispose]();
      if (episode) this.#admitted--;
    }
  }

  async #begin(assignment: Assignment, session: Session, signal: AbortSignal): Promise<Episode> {
    const { client } = session;
    const { datasetConfig, resetOptions } = this.settings;
    const { seed, id, task } = assignment;
    const options = {
      dataset_config: datasetConfig,
      ...this.target.resetOptions,
      ...this.player.resetOptions,
      ...resetOptions,
    };
    const reset = { ...options, ...task, seed, episode_id: id };
    const start = await client.reset(reset).catch((error) => {
      if (!hasCode(error, "VALIDATION_ERROR") && !hasCode(error, "SESSION_ERROR")) throw error;
      const fix = "Give the arguments that it needs with --reset-options. A server in production mode has no reset.";
      throw new Unplayable(`The environment refused the reset. ${error.message}`, { fix });
    });
    const presentation = presentationOf(this.description, this.description.tools ? [] : await listTools(client));
    return new Episode(assignment, session, presentation, reset, start, signal);
  }

  #traceOf({ modelCalls, start }: Episode): TrainingTrace | undefined {
    if (!this.settings.capture || start.done) return undefined;
    if (modelCalls.length > 0) return trainingTrace(modelCalls);
    throw new OpenEnvError("The agent made no model call through the proxy, so there are no tokens to train on.");
  }
}
