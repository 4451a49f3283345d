import { scaleOf } from "../../play/scale.js";
import { WireFault } from "../../play/wire/fault.js";
import { firstDifference } from "../../play/wire/json.js";
import type { SandboxSpec } from "../../sandbox/provider.js";
import type { Finding } from "../../support/finding.js";
import { type CheckContext, declaredManifest, perRun } from "../check.js";
import { runtimePlan } from "../evidence/plan-episode.js";
import { declaredLaunch, launch, type Server } from "../evidence/server.js";
import { doubled, type Peaks, withPeaks } from "../evidence/usage.js";
import { needsOracle, playedOracle } from "./oracle.js";
import { type Episode, play, playOn, replayOf, timeBudget, withoutObservations } from "./play.js";
import { rewardOf, showScore } from "./score.js";

const RESCORINGS = { usual: 30, judged: 20, least: 2 };
const BUDGET_S = 30;

/** An episode, and the same actions played again. */
export interface Replay {
  original: Episode;
  again: Episode;
}

/** The first step, 0 for the reset, that a replay pays differently; undefined if there is none. */
export function firstUnequalReward(context: CheckContext, { original, again }: Replay): number | undefined {
  const { reward, capabilities } = context.manifest;
  // Three standard deviations of the difference between two of a judge's scores.
  const slack = capabilities.llm_judged ? 3 * Math.sqrt(2 * (reward.variance_tolerance ?? 0)) : 0;
  const step = original.results.findIndex((result, index) => {
    if (index >= again.results.length) return true;
    const [first, second] = [rewardOf(result), rewardOf(again.results[index])];
    if (first === undefined || second === undefined) return first !== second;
    return Math.abs(first - second) > slack + scaleOf(context.manifest).epsilon;
  });
  return step < 0 ? undefined : step;
}

/** Says how a replay parts from its original at `step`; `where` completes "… but 0 <where>". */
export function describeUnequal({ original, again }: Replay, step: number, where: string): Finding {
  const first = `On seed ${original.start.seed}, ${step === 0 ? "the reset" : `step ${step}`} paid ${showScore(rewardOf(original.results[step]))}`;
  if (step < again.results.length)
    return { message: `${first}, but ${showScore(rewardOf(again.results[step]))} ${where}.` };
  const cause = again.fault?.message ?? "The episode ended before it.";
  return { message: `${first}, but was not scored ${where}. ${cause}`, detail: again.fault?.log || undefined };
}

/** Whether the two runs were already being shown different things when their rewards parted. */
export const partedBefore = ({ original, again }: Replay, step: number): boolean =>
  original.results
    .slice(0, Math.max(step, 1))
    .some(({ observation }, index) => firstDifference(observation, again.results[index]?.observation));

/** Runs `work` on a new server, started while the oracle is still playing, with the episodes to replay there. */
export async function withOracleEpisodes<T>(
  context: CheckContext,
  changes: Partial<SandboxSpec>,
  work: (server: Server, episodes: Episode[]) => Promise<T>,
): Promise<T> {
  if (!declaredManifest(context).capabilities.oracle) throw needsOracle();
  const starting = launch(context, changes);
  starting.catch(() => {});
  try {
    // A step that hung once would only be waited for again.
    const episodes = (await playedOracle(context))?.episodes.filter(
      ({ fault }) => !(fault instanceof WireFault && fault.kind === "timeout"),
    );
    if (!episodes?.length) throw needsOracle();
    return await work(await starting, episodes);
  } finally {
    // The run waits for the removal as it ends; no verdict needs to.
    starting.then(({ sandbox }) => sandbox.stop()).catch(() => {});
  }
}

export async function replayAll(context: CheckContext, server: Server, episodes: Episode[]): Promise<Replay[]> {
  const replays: Replay[] = [];
  // Backwards, so that a server which merely counts its episodes does not repeat itself.
  for (const original of episodes.toReversed()) {
    const again = await playOn(context, server, replayOf(original));
    replays.unshift({ original, again });
    if (again.fault) break;
  }
  return replays;
}

/** The oracle's episodes again, in a fresh sandbox with twice the declared room, and what they used there. */
export const freshReplay = perRun(async (context): Promise<{ replays: Replay[]; peaks: Peaks | undefined }> => {
  const resources = doubled((await declaredLaunch(context)).resources);
  return withOracleEpisodes(context, { resources }, async (server, episodes) => {
    const { result, peaks } = await withPeaks(server.sandbox, () => replayAll(context, server, episodes));
    return { replays: result, peaks };
  });
});

/** The oracle's first episode and the plan's, each played many times over. The original comes first. */
export const rescorings = perRun(async (context): Promise<Episode[][]> => {
  const { llm_judged } = declaredManifest(context).capabilities;
  const { reset, actions } = runtimePlan(context);
  const oracle = (await playedOracle(context))?.episodes.filter(({ fault }) => !fault).slice(0, 1) ?? [];
  const planned = actions.length > 0 ? [await play(context, replayOf({ start: reset, actions }))] : [];
  const series = [...oracle, ...planned.filter(({ fault }) => !fault)].map((original) => [original]);
  const isOver = timeBudget(llm_judged ? 10 * BUDGET_S : BUDGET_S);
  for (let run = 1; run < (llm_judged ? RESCORINGS.judged : RESCORINGS.usual); run++) {
    if (run > RESCORINGS.least && isOver()) break;
    for (const runs of series) {
      const again = await play(context, replayOf(runs[0] as Episode));
      // Observations are needed only to explain a difference, and the first one settles the check.
      const differs = firstUnequalReward(context, { original: runs[0] as Episode, again }) !== undefined;
      runs.push(differs ? again : withoutObservations(again));
      if (again.fault || (differs && !llm_judged)) return series;
    }
  }
  return series;
});

/** The first rescoring that was paid differently from its original. */
export function unequalRescoring(context: CheckContext, series: Episode[][]): (Replay & { step: number }) | undefined {
  for (const [original, ...others] of series as [Episode, ...Episode[]][]) {
    for (const again of others) {
      const step = firstUnequalReward(context, { original, again });
      if (step !== undefined) return { original, again, step };
    }
  }
  return undefined;
}
