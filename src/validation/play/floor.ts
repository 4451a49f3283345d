import { type Scale, scaleOf } from "../../play/scale.js";
import { type JsonObject, showValue } from "../../support/json.js";
import { mean, variance } from "../../support/numbers.js";
import { type CheckContext, declaredManifest, perRun } from "../check.js";
import { runtimePlan } from "../evidence/plan-episode.js";
import { idleActions } from "./idle-players.js";
import { type OracleRun, playedOracle } from "./oracle.js";
import {
  type Episode,
  isDone,
  isRefusal,
  type Player,
  play,
  probeTimeoutMs,
  startAt,
  timeBudget,
  toTranscript,
  withoutObservations,
} from "./play.js";
import { type Measure, recordScores, rewardOf, scoreOf } from "./score.js";

const SEEDS = { usual: 20, whenClose: 200, beforeGivingUp: 3 };
const STEPS = { usual: 100, whileUnsettled: 1000, whenNothingHappens: 5 };
const BUDGET_S = 60;
const MAX_BREAKAGES = 3;
const PLAYERS_SHOWN = 5;

/** A player that repeats one action. */
export interface Idler {
  action: JsonObject;
  /** Without observations, but for the best by each measure. */
  episodes: Episode[];
  best: Partial<Record<Measure, Episode>>;
}

export interface Floor {
  measure: Measure;
  /** Those that were paid anything, zero included; the best first. */
  ranked: Idler[];
  /** Every player that was tried. */
  idlers: Idler[];
  /** The best mean score; undefined if no player was scored. */
  score: number | undefined;
}

/** An episode that paid nothing is no 0, but it must not lift the mean of the lucky ones either. */
export const meanScore = ({ episodes }: Idler, measure: Measure, { low }: Scale): number =>
  mean(episodes.map((episode) => scoreOf(episode, measure) ?? low));

export const oracleScores = ({ episodes }: OracleRun, measure: Measure): number[] =>
  episodes.flatMap((episode) => scoreOf(episode, measure) ?? []);

const isScored = ({ episodes }: Idler): boolean => episodes.some((episode) => scoreOf(episode, "last") !== undefined);

export const breakageOf = ({ episodes }: Idler): Episode | undefined =>
  episodes.find(({ fault }) => fault && !isRefusal(fault));

const isOut = (idler: Idler): boolean =>
  breakageOf(idler) !== undefined ||
  (idler.episodes.length >= SEEDS.beforeGivingUp && !isScored(idler) && idler.episodes.every(({ fault }) => fault));

function repeater(context: CheckContext, { action, episodes }: Idler, oracle: OracleRun | undefined): Player {
  const { high, margin } = scaleOf(context.manifest);
  const longest = Math.max(0, ...(oracle?.episodes.map(({ actions }) => actions.length) ?? []));
  const [first] = episodes;
  const isBarren = first && !first.fault && !isDone(first) && first.results.every((result) => !rewardOf(result));
  const cap = isBarren ? STEPS.whenNothingHappens : Math.min(Math.max(STEPS.usual, 2 * longest), STEPS.whileUnsettled);
  const enough = Math.max(high, ...(oracle ? oracleScores(oracle, "sum") : []));
  let total = 0;
  let isOver: (() => boolean) | undefined;
  return (result, step) => {
    const reward = step > 0 ? (rewardOf(result) ?? 0) : 0;
    total += reward;
    // A slow server is not a hung one, so the player leaves well before the time is up.
    isOver ??= timeBudget(probeTimeoutMs(context) / 2000);
    // To stop at the cap would hide a trickle that adds up, or a penalty that comes at the end.
    const isUnsettled = reward > 0 ? total < enough : reward > high - margin && !isBarren;
    return step < (isUnsettled ? STEPS.whileUnsettled : cap) && !isOver() ? action : undefined;
  };
}

async function playRound(context: CheckContext, idler: Idler, oracle: OracleRun | undefined): Promise<void> {
  const start = startAt(runtimePlan(context), idler.episodes.length);
  const player = repeater(context, idler, oracle);
  const episode = await play(context, { start, player, isProbe: true });
  idler.episodes.push(withoutObservations(episode));
  for (const measure of ["last", "sum"] as const) {
    const rival = idler.best[measure];
    const toBeat = (rival && scoreOf(rival, measure)) ?? -Infinity;
    if ((scoreOf(episode, measure) ?? -Infinity) > toBeat) idler.best[measure] = episode;
  }
}

function rank(idlers: Idler[], oracle: OracleRun | undefined, scale: Scale): Floor {
  // Where the oracle tops both measures, the package gets the one that sets idling further apart.
  const measures = oracle?.reached.length ? oracle.reached : oracle ? [oracle.measure] : (["last", "sum"] as const);
  const floors = measures.map((measure): Floor => {
    const ranked = idlers.filter(isScored).sort((a, b) => meanScore(b, measure, scale) - meanScore(a, measure, scale));
    return {
      measure,
      ranked,
      idlers: idlers.filter(({ episodes }) => episodes.length > 0),
      score: ranked[0] && meanScore(ranked[0], measure, scale),
    };
  });
  const height = ({ score = 0 }: Floor): number => Math.max(score, scale.low);
  return floors.reduce((best, floor) => (height(floor) < height(best) - scale.epsilon ? floor : best));
}

/** How far the best mean may be off by chance: one standard error. */
export function noiseOf({ ranked: [leader], measure }: Floor, { low }: Scale): number {
  const scores = leader?.episodes.map((episode) => scoreOf(episode, measure) ?? low) ?? [0];
  return Math.sqrt(variance(scores) / scores.length);
}

/** The best of several players is lucky by selection, so one that is near the limit is given more seeds. */
function isInDoubt(floor: Floor, scale: Scale): boolean {
  const [leader] = floor.ranked;
  if (!leader || floor.score === undefined || leader.episodes.length >= SEEDS.whenClose || isOut(leader)) return false;
  const excess = floor.score - (scale.high - scale.margin);
  const noise = noiseOf(floor, scale) - scale.epsilon;
  return excess > -2 * noise && excess < 4 * noise;
}

/** What doing no work earns, measured once in a run. */
export const measuredFloor = perRun(async (context): Promise<Floor> => {
  const scale = scaleOf(declaredManifest(context));
  const [actions, oracle] = await Promise.all([idleActions(context), playedOracle(context)]);
  const idlers = actions.map((action): Idler => ({ action, episodes: [], best: {} }));
  const isOver = timeBudget(BUDGET_S);
  const isWrecked = (): boolean => idlers.filter(breakageOf).length >= MAX_BREAKAGES;
  for (let round = 0; round < SEEDS.usual; round++) {
    for (const idler of idlers) {
      // However slow the server, those who were paid get enough seeds that one lucky seed decides nothing.
      const isOwed =
        round < SEEDS.beforeGivingUp &&
        (idler.best.last ? (scoreOf(idler.best.last, "last") ?? 0) > scale.low : idler === idlers[0]);
      if (!isOut(idler) && !isWrecked() && (isOwed || !isOver())) await playRound(context, idler, oracle);
    }
  }
  let floor = rank(idlers, oracle, scale);
  const isOvertime = timeBudget(BUDGET_S);
  while (isInDoubt(floor, scale) && !isOvertime()) {
    const leader = floor.ranked[0] as Idler;
    for (let round = 0; round < SEEDS.usual && !isOut(leader) && !isOvertime(); round++)
      await playRound(context, leader, oracle);
    floor = rank(idlers, oracle, scale);
  }

  const { ranked, measure } = floor;
  for (const { action, episodes } of ranked.slice(0, PLAYERS_SHOWN)) {
    const scores = episodes.flatMap((episode) => scoreOf(episode, measure) ?? []);
    recordScores(context, { name: `always ${showValue(action, 80)}`, role: "floor", scores });
  }
  const shown = ranked[0]?.best[measure];
  if (shown) context.addArtifact("transcripts/floor.json", toTranscript("floor", shown));
  return floor;
});
