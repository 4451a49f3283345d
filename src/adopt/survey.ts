import type { Plan } from "../package/manifest/plan.js";
import { orFault, WireFault } from "../play/wire/fault.js";
import { listTools } from "../play/wire/tools.js";
import { PackageFault } from "../support/faults.js";
import { isObject, type JsonObject } from "../support/json.js";
import type { CheckContext } from "../validation/check.js";
import { measuredEpisode } from "../validation/evidence/plan-episode.js";
import { sharedServer, withServer } from "../validation/evidence/server.js";
import { type Peaks, withPeaks } from "../validation/evidence/usage.js";
import { constantActions, constantToolCalls } from "../validation/play/constant-actions.js";
import { offeredTools } from "../validation/play/idle-players.js";
import { type Episode, isDone, isRefusal, play, startAt, timeBudget } from "../validation/play/play.js";
import { rewardOf } from "../validation/play/score.js";

const LIMITS = { candidates: 40, planSteps: 4, repeaters: 8, repeats: 30, seeds: 5, seconds: 20, actionBytes: 8192 };

/** What a server showed while it was played without any knowledge of its task. */
export interface Survey {
  plan: Plan;
  /** The lowest and highest reward; undefined if none was a number. */
  rewards: [number, number] | undefined;
  episodes: number;
  longestSeconds: number;
  /** Undefined if the server lists none over MCP. */
  tools: string[] | undefined;
  /** One seed repeats its episode, and another gives a different one. */
  isSeeded: boolean;
  peaks: Peaks | undefined;
}

/** Servers often refuse blank text, or stop at it. `1` passes for text, a number and an id alike. */
function filledIn(value: unknown): unknown {
  if (typeof value === "string") return /^[ ?]*$/.test(value) ? "1".repeat(value.length || 1) : value;
  if (Array.isArray(value)) return value.map(filledIn);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, filledIn(item)]))
    : value;
}

function candidatesFor(schema: unknown, tools: JsonObject[]): JsonObject[] {
  const examples = isObject(schema) && Array.isArray(schema.examples) ? schema.examples.filter(isObject) : [];
  const plain = constantActions(schema).filter(({ value }) => tools.length === 0 || !("tool_name" in value));
  const constants = [...constantToolCalls(tools), ...plain].map(({ value }) => value);
  const texts = [...examples, ...constants.map(filledIn), ...constants].map((action) => JSON.stringify(action));
  return [...new Set(texts)]
    .filter((text) => text.length <= LIMITS.actionBytes)
    .slice(0, LIMITS.candidates)
    .map((text) => JSON.parse(text));
}

/** What an episode shows, but for a seed that the server only repeats back. */
const shown = ({ results }: Episode): string =>
  JSON.stringify(results, (key, value) => (/seed/i.test(key) ? 0 : value));

class Player {
  readonly episodes: Episode[] = [];
  longestSeconds = 0;

  constructor(
    private readonly context: CheckContext,
    private readonly plan: Plan,
  ) {}

  async play(actions: JsonObject[], seedOffset = 0): Promise<Episode> {
    const began = performance.now();
    const match = {
      start: startAt(this.plan, seedOffset),
      player: (_: unknown, step: number) => actions[step],
      isProbe: true,
    };
    const episode = await play(this.context, match);
    if (!episode.fault) this.longestSeconds = Math.max(this.longestSeconds, (performance.now() - began) / 1000);
    this.episodes.push(episode);
    return episode;
  }

  /** The first steps that the server takes, those that earn a number and show something new first. */
  async accepted(candidates: JsonObject[]): Promise<Episode[]> {
    const isLate = timeBudget(LIMITS.seconds);
    const taken: Episode[] = [];
    for (const action of candidates) {
      const episode = await this.play([action]);
      if (!episode.fault && episode.actions.length > 0) taken.push(episode);
      if (isLate() && (taken.length > 0 || this.episodes.length >= 3)) break;
    }
    const firsts = new Set(new Map(taken.toReversed().map((episode) => [shown(episode), episode])).values());
    const rank = (episode: Episode): number =>
      (rewardOf(episode.results[1]) === undefined ? 2 : 0) + (firsts.has(episode) ? 0 : 1);
    return taken.sort((a, b) => rank(a) - rank(b));
  }

  /** A few steps that the server takes in a row, with one that ends the episode last if there is any. */
  async sequence(accepted: Episode[]): Promise<Episode> {
    const kindOf = ({ actions }: Episode): string => JSON.stringify(filledIn(actions));
    const distinct = accepted.filter(
      (episode, at) => accepted.findIndex((other) => kindOf(other) === kindOf(episode)) === at,
    );
    const going = distinct.filter((episode) => !isDone(episode));
    const steps = Array.from({ length: LIMITS.planSteps - 1 }, (_, step) => going[step % going.length] ?? []);
    const actions = [...steps.flat(), ...distinct.filter(isDone).slice(0, 1)].flatMap((episode) => episode.actions);
    const episode = await this.play(actions);
    return episode.fault ? this.play(actions.slice(0, Math.max(episode.results.length - 1, 1))) : episode;
  }

  async isSeeded(first: Episode): Promise<boolean> {
    if (shown(await this.play(first.actions)) !== shown(first)) return false;
    for (let offset = 1; offset < LIMITS.seeds; offset++) {
      if (shown(await this.play(first.actions, offset)) !== shown(first)) return true;
    }
    return false;
  }

  /** Longer episodes on other seeds, which show more of the rewards and of the server's appetite. */
  async repeat(accepted: Episode[]): Promise<void> {
    const isLate = timeBudget(LIMITS.seconds);
    for (const [offset, { actions }] of accepted.slice(0, LIMITS.repeaters).entries()) {
      if (!isLate()) await this.play(Array(LIMITS.repeats).fill(actions[0]), offset);
    }
  }
}

async function listedTools(context: CheckContext): Promise<string[] | undefined> {
  const listing = await orFault(
    withServer(context, async (server) => {
      await using connection = await server.connect({ timeoutMs: 10_000 });
      return await listTools(connection);
    }),
  );
  if (listing instanceof WireFault || !listing?.tools.length || listing.isPartial) return undefined;
  return listing.tools.map(({ name }) => name);
}

function noActionWorks(episodes: Episode[]): PackageFault {
  const fault = episodes.find((episode) => episode.fault)?.fault;
  const cause =
    fault?.message ?? (episodes.length > 0 ? "The episode is done at its reset." : "It describes no object.");
  return new PackageFault(`The server took no action that could be made from its schema. ${cause}`, {
    fix:
      fault && !isRefusal(fault)
        ? fault.fix
        : "Add a valid action to the action schema's `examples`, or write validation/runtime.json yourself.",
    log: fault?.log ?? "",
  });
}

/**
 * Starts the package's server and plays it. `known` is a plan that the author has written already.
 * Throws `PackageFault` if no episode can be played.
 */
export async function surveyServer(context: CheckContext, known: Plan | undefined): Promise<Survey> {
  const { plan: bare, schema } = await measuredEpisode(context);
  const start = known ?? bare;
  const player = new Player(context, start);
  const { result, peaks } = await withPeaks((await sharedServer(context)).sandbox, async () => {
    const accepted = await player.accepted(candidatesFor(schema.action, await offeredTools(context)));
    if (accepted.length === 0 && !known) throw noActionWorks(player.episodes);
    const episode = known ? await player.play(known.actions) : await player.sequence(accepted);
    if (episode.fault) throw episode.fault;
    const isSeeded = await player.isSeeded(episode);
    await player.repeat(accepted);
    return { plan: known ?? { ...start, actions: episode.actions }, isSeeded, tools: await listedTools(context) };
  });
  const rewards = player.episodes.flatMap(({ results }) => results.flatMap((each) => rewardOf(each) ?? []));
  return {
    ...result,
    peaks,
    rewards: rewards.length > 0 ? [Math.min(...rewards), Math.max(...rewards)] : undefined,
    episodes: player.episodes.length,
    longestSeconds: player.longestSeconds,
  };
}
