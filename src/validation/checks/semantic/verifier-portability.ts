import { downloadsIn } from "../../../harbor/downloads.js";
import type { Episode } from "../../../play/episode.js";
import { reachesMaximum, scaleOf, scoreOf } from "../../../play/score.js";
import { StartFailed } from "../../../support/faults.js";
import type { Finding } from "../../../support/finding.js";
import { plural } from "../../../support/text.js";
import { type CheckContext, defineCheck, fail, type Outcome, pass, skip } from "../../check.js";
import { keepEpisode, replayPlanOf } from "../../evidence/artifacts.js";
import { needsOracle, solvedEpisodes } from "../../evidence/oracle.js";
import { studyOf } from "../../evidence/probing.js";
import {
  describeUnequal,
  firstUnequalReward,
  freshReplay,
  offlineReplay,
  type Replay,
  rescorings,
  unequalRescoring,
} from "../../evidence/replays.js";
import { taskOf } from "../../trials/launch.js";
import { taskRescoring } from "../../trials/rescoring.js";
import {
  bothOracleTrials,
  idleTrial,
  oracleTrials,
  outputOf,
  runTrial,
  showReward,
  type Trial,
} from "../../trials/trials.js";

const FIX = "Install or download what scoring needs when the image is built.";

const UNSTEADY = skip(
  "The reward varies even with the network, so the effect of denying it cannot be measured.",
  "Fix what semantic.verifier_determinism and semantic.replayability report.",
);

async function isUnsteady(context: CheckContext): Promise<boolean> {
  const [series, { replays }] = await Promise.all([rescorings(context), freshReplay(context)]);
  return (
    unequalRescoring(context, series) !== undefined ||
    replays.some((replay) => firstUnequalReward(context, replay) !== undefined)
  );
}

async function judgeOffline(context: CheckContext, replays: Replay[]): Promise<Outcome | undefined> {
  for (const replay of replays) {
    const step = firstUnequalReward(context, replay);
    if (step === undefined) continue;
    if (await isUnsteady(context)) return UNSTEADY;
    const { message, detail } = describeUnequal(replay, step, "with the network denied");
    const kept = keepEpisode(context, "verifier.downloads", replay.original);
    return fail(
      { code: "verifier.downloads", message, fix: FIX, ...kept, detail: detail ?? kept.detail },
      replayPlanOf(context, "verifier-portability", [kept]),
    );
  }
  return undefined;
}

export const verifierPortability = defineCheck({
  id: "semantic.verifier_portability",
  dependsOn: ["runtime.startup"],
  appliesTo: ({ capabilities }) => !capabilities.llm_judged,
  async run(context) {
    const { network } = context.manifest;
    const provider = await context.provider();
    if (!provider.features.has("no-network")) {
      return skip(`The ${provider.name} provider cannot deny the network.`, "Run with --sandbox docker.");
    }
    if (network.mode !== "no-network") {
      try {
        const verdict = await judgeOffline(context, (await offlineReplay(context)).replays);
        if (verdict) return verdict;
      } catch (error) {
        if (!(error instanceof StartFailed)) throw error;
        return fail({
          code: "verifier.downloads",
          message: `With the network denied: ${error.message}`,
          detail: error.log || undefined,
          fix: FIX,
        });
      }
    }
    // To earn as little without the network as with it proves nothing.
    const { grading } = await studyOf(context);
    const isWon = (episode: Episode): boolean =>
      reachesMaximum(scoreOf(episode, grading.measure), grading.claims.scale);
    const seeds = (await solvedEpisodes(context)).filter(isWon).length;
    if (seeds === 0) throw needsOracle();
    return pass(`The oracle earned the maximum with the network denied, on ${plural(seeds, "task")}.`, { seeds });
  },
  async runOnTask(context) {
    const { root, task } = taskOf(context);
    const [download] = [task, ...task.steps].flatMap(({ verifier }) => downloadsIn(root, verifier.script));
    const at = download?.at ?? { file: task.verifier.script };
    const downloads = (message: string, trial: Trial): Finding => ({
      code: "verifier.downloads",
      at,
      message,
      fix: FIX,
      detail: outputOf({ ...trial, solution: undefined }),
    });
    const hasOracle = context.manifest.capabilities.oracle !== null;
    const cutOff = (): Promise<Trial> =>
      runTrial(context, "the offline trial", { agent: hasOracle ? "oracle" : "nothing", offline: true });
    const [idle, oracles, firstCut] = await Promise.all([
      idleTrial(context),
      oracleTrials(context),
      [task, ...task.steps].some(({ verifier }) => !verifier.isOffline) && (hasOracle || download)
        ? cutOff()
        : undefined,
    ]);
    const starved = [...oracles, idle, firstCut].find((trial) => trial?.verification.isDownloadFailure);
    if (starved) return fail(downloads(`In ${starved.name}, ${starved.verification.problem}.`, starved));

    const [first, second] = await bothOracleTrials(context);
    const online = showReward(first.verification);
    // One odd trial may be the machine's doing.
    const offline = firstCut && showReward(firstCut.verification) !== online ? await cutOff() : (firstCut ?? first);
    const denied = showReward(offline.verification);
    const measured = { online: first.verification.reward ?? null, offline: offline.verification.reward ?? null };
    if (online === denied) {
      if (!reachesMaximum(offline.verification.reward, scaleOf(context.manifest))) throw needsOracle();
      return pass(`The solution earned ${denied} with the network denied to the verifier.`, measured);
    }
    if (online !== showReward(second.verification) || (await taskRescoring(context)).flaky) return UNSTEADY;
    const message = `The solution earns ${online}, but ${denied} with the network denied to the verifier.`;
    return fail(downloads(message, offline), measured);
  },
});
