import type { Exchange } from "../../../play/wire/connection.js";
import { variance } from "../../../support/numbers.js";
import { type CheckContext, defineCheck, fail, type Outcome, pass, skip } from "../../check.js";
import { type Divergence, divergenceFinding, firstDivergence, repeatDivergence } from "../../evidence/divergence.js";
import { measuredEpisode, replayPlan, withoutSteps } from "../../evidence/plan-episode.js";
import { explainFault, launch, wireOptions, withServer } from "../../evidence/server.js";
import { stepsOf } from "../../evidence/transcript.js";
import { taskEpisodeDeterminism } from "../../trials/runtime-checks.js";

const JUDGED_RUNS = 20;
const MIN_JUDGED_WINDOW_MS = 300_000;

const differsOnNewConnection = (divergence: Divergence): Outcome =>
  fail(
    divergenceFinding(
      "The plan, played again on a new connection, differs",
      divergence,
      "Keep clocks, fresh ids and unseeded randomness out of replies, and share nothing between sessions.",
    ),
  );

async function playInNewSandbox(context: CheckContext): Promise<Exchange[]> {
  const { plan } = await measuredEpisode(context);
  await using server = await launch(context);
  return await replayPlan(server, plan).catch(async (error) => {
    throw await explainFault(server, error);
  });
}

/** A judge's rewards may vary, within the declared variance; all else must repeat. */
async function judgeByVariance(context: CheckContext, runs: Exchange[][]): Promise<Outcome> {
  const { plan, exchanges } = await measuredEpisode(context);
  const giveUpAt = Date.now() + Math.max(wireOptions(context).timeoutMs, MIN_JUDGED_WINDOW_MS);
  while (runs.length < JUDGED_RUNS) {
    if (Date.now() > giveUpAt)
      return skip(`Only ${runs.length} of ${JUDGED_RUNS} judged runs ended in time.`, "Give the plan fewer actions.");
    const run = await withServer(context, (server) => replayPlan(server, plan));
    const divergence = firstDivergence(context, exchanges, run);
    if (divergence) return differsOnNewConnection(divergence);
    runs.push(run);
  }
  const rewardsByStep = stepsOf(exchanges).map((_, index) => runs.map((run) => stepsOf(run)[index]?.data.reward));
  const unscored = rewardsByStep.findIndex((rewards) => !rewards.every(Number.isFinite));
  if (unscored >= 0)
    return fail({
      message: `In some of ${JUDGED_RUNS} runs, step ${unscored + 1} has no numeric reward.`,
      fix: "Retry the judge, or fail the step.",
    });

  const tolerance = context.manifest.reward.variance_tolerance ?? 0;
  const variances = (rewardsByStep as number[][]).map(variance);
  const measured = { runs: JUDGED_RUNS, variances, variance_tolerance: tolerance };
  const worst = variances.indexOf(Math.max(...variances));
  // The margin absorbs rounding, by which twenty equal rewards can have a variance above 0.
  if ((variances[worst] ?? 0) <= tolerance + 1e-12)
    return pass(`${JUDGED_RUNS} runs agree, and each step's reward varies by at most ${tolerance}.`, measured);
  const rewards = rewardsByStep[worst] as number[];
  const spread = `from ${Math.min(...rewards)} to ${Math.max(...rewards)}`;
  const message = `Over ${JUDGED_RUNS} runs, the reward of step ${worst + 1} ranges ${spread}: a variance of ${variances[worst]?.toPrecision(3)}, above the declared ${tolerance}.`;
  return fail({ message, fix: "Steady the judge: temperature 0, a pinned version, a sharper prompt." }, measured);
}

export const episodeDeterminism = defineCheck({
  id: "runtime.episode_determinism",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const { exchanges } = await measuredEpisode(context);
    const repeated = await repeatDivergence(context);
    if (repeated) return differsOnNewConnection(repeated);
    const stepless = withoutSteps(context, exchanges);
    if (stepless) return stepless;

    const elsewhere = await playInNewSandbox(context);
    const divergence = firstDivergence(context, exchanges, elsewhere);
    if (divergence) {
      const fix =
        "Derive nothing from the start-up: no host name, process id, start time, or Python's hash() and set order.";
      return fail(divergenceFinding("The plan, played on a newly started server, differs", divergence, fix));
    }
    if (context.manifest.capabilities.llm_judged) return judgeByVariance(context, [exchanges, elsewhere]);
    return pass("The first run, a new connection and a newly started server give the same transcript.", { runs: 3 });
  },
  runOnTask: taskEpisodeDeterminism,
});
