import { formsOf } from "../../play/actions/forms.js";
import { emptyAction } from "../../play/actions/values.js";
import { type Episode, play, playMany, replayOf } from "../../play/episode.js";
import { rewardOf, scaleOf, showScore } from "../../play/score.js";
import type { Target } from "../../play/target/target.js";
import { firstDifference } from "../../play/wire/json.js";
import type { SandboxSpec } from "../../sandbox/provider.js";
import type { Finding } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { slowdown } from "../../support/load.js";
import { type CheckContext, perRun } from "../check.js";
import { needsOracle, solvedEpisodes } from "./oracle.js";
import { searchOf, studyOf } from "./probing.js";
import { declaredLaunch, launch, stopSoon, targetFor } from "./server.js";
import { doubled, type Peaks, withPeaks } from "./usage.js";

const RESCORINGS = { usual: 10, judged: 20, episodes: 3, byTrial: 12, quickMs: 1000 };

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
  const rewards = [original, again].map(({ results }) => rewardOf(results[step]));
  const [paid, paidAgain] = rewards.map(showScore(rewards[0]) === showScore(rewards[1]) ? String : showScore);
  const first = `On seed ${original.start.seed}, ${step === 0 ? "the reset" : `step ${step}`} paid ${paid}`;
  if (step < again.results.length) return { message: `${first}, but ${paidAgain} ${where}.` };
  const cause = again.fault?.message ?? "The episode ended before it.";
  return { message: `${first}, but was not scored ${where}. ${cause}`, detail: again.fault?.log || undefined };
}

/** Whether the two runs were already being shown different things when their rewards parted. */
export const partedBefore = ({ original, again }: Replay, step: number): boolean =>
  original.results
    .slice(0, Math.max(step, 1))
    .some(({ observation }, index) => firstDifference(observation, again.results[index]?.observation));

async function replayAll(target: Target, episodes: Episode[]): Promise<Replay[]> {
  const replays: Replay[] = [];
  // Backwards, so that a server which merely counts its episodes does not repeat itself.
  for (const original of episodes.toReversed()) {
    const again = await play(target, replayOf(original));
    replays.unshift({ original, again });
    if (again.fault) break;
  }
  return replays;
}

interface FreshReplay {
  replays: Replay[];
  /** What the sandbox used meanwhile. */
  peaks: Peaks | undefined;
}

/** The oracle's episodes again, on a new server with twice the declared room. It starts while the oracle is still playing. */
async function replayOnNewServer(context: CheckContext, changes: Partial<SandboxSpec>): Promise<FreshReplay> {
  if (!context.manifest.capabilities.oracle && (await solvedEpisodes(context)).length === 0) throw needsOracle();
  const starting = launch(context, { ...changes, resources: doubled((await declaredLaunch(context)).resources) });
  try {
    const [target, episodes] = await Promise.all([targetFor(context, starting), solvedEpisodes(context)]);
    if (episodes.length === 0) throw needsOracle();
    const { result, peaks } = await withPeaks((await starting).sandbox, () => replayAll(target, episodes));
    return { replays: result, peaks };
  } finally {
    stopSoon(starting);
  }
}

export const offlineReplay = perRun((context) => replayOnNewServer(context, { network: { mode: "no-network" } }));

/** A replay that goes the same with no network saves a server. Otherwise the declared network tells the causes apart. */
export const freshReplay = perRun(async (context): Promise<FreshReplay> => {
  const mayBeOffline =
    !context.manifest.capabilities.llm_judged && (await context.provider()).features.has("no-network");
  // Why it failed is for semantic.verifier_portability to say.
  const offline = mayBeOffline ? await offlineReplay(context).catch(() => undefined) : undefined;
  const isSame = (replay: Replay): boolean => !replay.again.fault && firstUnequalReward(context, replay) === undefined;
  return offline?.replays.every(isSame) ? offline : replayOnNewServer(context, {});
});

/** A few solved episodes, nonsense, and last the plan's, each played many times over. The original comes first. */
export const rescorings = perRun(async (context): Promise<Episode[][]> => {
  const { llm_judged } = context.manifest.capabilities;
  const { target, plan, description, budget } = await studyOf(context);
  const solved = (await solvedEpisodes(context)).slice(0, llm_judged ? 1 : RESCORINGS.episodes);
  const playOnce = (actions: JsonObject[]): Promise<Episode> =>
    play(target, { ...replayOf({ start: plan.reset, actions }), fresh: true });
  // A grader may guess where it cannot read a reply.
  const [form] = llm_judged || budget.isGentle ? [] : formsOf(description, plan.actions);
  const began = performance.now();
  const unreadable = form ? [await playOnce([emptyAction(form, "junk")])] : [];
  const isQuick = performance.now() - began < RESCORINGS.quickMs * slowdown();
  const planned = plan.actions.length > 0 ? [await playOnce(plan.actions)] : [];
  // Chance may enter only once the rest of an answer is right.
  const byTrial = form && solved.length === 0 && isQuick ? (await searchOf(context)).wins : [];
  const won = byTrial.map(({ episode }) => episode);
  const series: Episode[][] = [];
  for (const original of [...solved, ...won, ...(isQuick ? unreadable : []), ...planned].filter(
    ({ fault }) => !fault,
  )) {
    const runs = [original];
    series.push(runs);
    const isLongSeries = solved.length + won.length === 0 || unreadable.includes(original);
    // Trials win fewest of the tasks that are graded by chance, so every win is played again at least once.
    const usual = won.indexOf(original) < RESCORINGS.byTrial ? RESCORINGS.usual : 2;
    const count = llm_judged ? RESCORINGS.judged : (isLongSeries ? 3 : 1) * usual;
    for await (const again of playMany(target, Array(count - 1).fill({ ...replayOf(original), fresh: true }))) {
      runs.push(again);
      if (again.fault || (!llm_judged && firstUnequalReward(context, { original, again }) !== undefined)) return series;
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
