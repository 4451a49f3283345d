import { createHash } from "node:crypto";
import { PackageFault, StartFailed } from "../support/faults.js";
import type { JsonObject } from "../support/json.js";
import { mapTexts } from "../support/redact.js";
import type { Exchange, Session } from "./session/session.js";
import type { SessionRequest, Target } from "./target/target.js";
import type { Start } from "./tasks.js";
import { resetDataOf } from "./tasks.js";
import { isFull, isRefusal } from "./wire/fault.js";

/** A result over this size is kept with its long texts cut, once the player has seen it. */
const LARGE_RESULT = 256 * 1024;
const KEPT_TEXT = 16 * 1024;

export interface Episode {
  start: Start;
  /** Every action that was sent. The last has no result if the server refused it or died of it. */
  actions: JsonObject[];
  /** The reset's, then each step's: `observation`, `reward`, `done` and whatever else the server sent. */
  results: JsonObject[];
  /** What cut the episode short. */
  fault?: PackageFault | undefined;
}

/** Chooses the next action of the episode so far, or stops with undefined. */
export type Player = (episode: Episode) => JsonObject | undefined | Promise<JsonObject | undefined>;

export interface Match extends Pick<SessionRequest, "fresh" | "alone"> {
  start: Start;
  player: Player;
}

export const replaying =
  (actions: readonly JsonObject[]): Player =>
  (episode) =>
    actions[episode.actions.length];

export const replayOf = ({ start, actions }: Pick<Episode, "start" | "actions">): Match => ({
  start,
  player: replaying(actions),
});

export const isDone = ({ results }: Episode): boolean => results.at(-1)?.done === true;

const shortened = (result: JsonObject): JsonObject =>
  mapTexts(result, (text) =>
    text.length > KEPT_TEXT
      ? `${text.slice(0, KEPT_TEXT)}…${createHash("sha1").update(text).digest("base64url")}`
      : text,
  );

/** An episode under way. Every reset and step of every command goes through here. */
export class RunningEpisode {
  readonly episode: Episode;
  #isLastLarge = false;

  constructor(
    private readonly session: Pick<Session, "reset" | "step">,
    start: Start,
  ) {
    this.episode = { start, actions: [], results: [] };
  }

  #shortenLast(): void {
    const { results } = this.episode;
    if (this.#isLastLarge) results.push(shortened(results.pop() ?? {}));
    this.#isLastLarge = false;
  }

  #record({ data, raw }: Exchange): JsonObject {
    this.#isLastLarge = raw.length > LARGE_RESULT;
    this.episode.results.push(data);
    return data;
  }

  async reset(): Promise<JsonObject> {
    return this.#record(await this.session.reset(resetDataOf(this.episode.start)));
  }

  async step(action: JsonObject): Promise<JsonObject> {
    this.#shortenLast();
    this.episode.actions.push(action);
    return this.#record(await this.session.step(action));
  }

  /** Plays on until the episode is done or the player stops. A refusal ends it as its `fault`. */
  async playOut(player: Player): Promise<Episode> {
    const { episode } = this;
    try {
      if (episode.results.length === 0) await this.reset();
      while (!isDone(episode)) {
        const action = await player(episode);
        if (!action) break;
        await this.step(action);
      }
    } catch (error) {
      if (!isRefusal(error) || isFull(error)) throw error;
      episode.fault = error;
    }
    this.#shortenLast();
    return episode;
  }
}

/** Plays one episode. What the package does wrong ends up in its `fault`. */
export async function play(target: Target, { start, player, fresh, alone }: Match): Promise<Episode> {
  let episode: Episode | undefined;
  try {
    return await target.withSession(
      async (session) => {
        const running = new RunningEpisode(session, start);
        episode = running.episode;
        const { fault } = await running.playOut(player);
        // The target decides whether a session is fit for another episode.
        if (fault) throw fault;
        return running.episode;
      },
      { fresh, alone, isRepeatable: true },
    );
  } catch (error) {
    if (!(error instanceof PackageFault) || error instanceof StartFailed) throw error;
    return { start, actions: [], results: [], ...episode, fault: error };
  }
}

export interface ManyOptions {
  /** How many to have under way at once. Default: enough to keep the target busy. */
  concurrency?: number | undefined;
  /** The most to start. */
  budget?: number | undefined;
}

/** Does `work` for each item, several at a time, and gives the results in the items' order. */
export async function* inOrder<Item, Result>(
  target: Target,
  items: Iterable<Item> | AsyncIterable<Item>,
  work: (item: Item) => Promise<Result>,
  { concurrency, budget = Infinity }: ManyOptions = {},
): AsyncGenerator<Result> {
  const underWay: Promise<Result>[] = [];
  let started = 0;
  try {
    for await (const item of items) {
      if (started++ >= budget) break;
      const result = work(item);
      result.catch(() => {});
      underWay.push(result);
      // More than the target has room for, so that a slow episode holds up no session.
      while (underWay.length >= (concurrency ?? 3 * target.capacity)) yield await (underWay.shift() as Promise<Result>);
    }
    while (underWay.length > 0) yield await (underWay.shift() as Promise<Result>);
  } finally {
    await Promise.allSettled(underWay);
  }
}

export const playMany = (target: Target, matches: Iterable<Match>, options?: ManyOptions): AsyncGenerator<Episode> =>
  inOrder(target, matches, (match) => play(target, match), options);
