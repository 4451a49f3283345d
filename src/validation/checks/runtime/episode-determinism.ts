import { variance } from "../../../support/numbers.js";
import { type CheckContext, defineCheck, fail, type Outcome, pass } from "../../check.js";
import { type Divergence, divergenceFinding, firstDivergence } from "../../evidence/divergence.js";
import { planEpisode, replayPlan, withoutSteps } from "../../evidence/plan-episode.js";
import { rescorings } from "../../evidence/replays.js";
import { sharedTarget, targetFor, withQuietServer } from "../../evidence/server.js";
import { taskEpisodeDeterminism } from "../../trials/runtime-checks.js";

const differsOnNewConnection = (divergence: Divergence): Outcome =>
  fail(
    divergenceFinding(
      "The plan, played again on a new connection, differs",
      divergence,
      "Keep clocks, fresh ids and unseeded randomness out of replies, and share nothing between sessions.",
    ),
  );

/** A judge's rewards may vary, within the declared variance; all else must repeat. */
async function judgeByVariance(context: CheckContext): Promise<Outcome> {
  const runs = (await rescorings(context)).at(-1) ?? [];
  const rewardsByStep = (runs[0]?.actions ?? []).map((_, index) =>
    runs.map(({ results }) => results[index + 1]?.reward),
  );
  const unscored = rewardsByStep.findIndex((rewards) => !rewards.every(Number.isFinite));
  if (unscored >= 0)
    return fail({
      code: "judge.unsteady",
      message: `In some of ${runs.length} runs, step ${unscored + 1} has no numeric reward.`,
      fix: "Retry the judge, or fail the step.",
    });

  const tolerance = context.manifest.reward.variance_tolerance ?? 0;
  const variances = (rewardsByStep as number[][]).map(variance);
  const measured = { runs: runs.length, variances, variance_tolerance: tolerance };
  const worst = variances.indexOf(Math.max(...variances));
  // The margin absorbs rounding, by which twenty equal rewards can have a variance above 0.
  if ((variances[worst] ?? 0) <= tolerance + 1e-12)
    return pass(`${runs.length} runs agree, and each step's reward varies by at most ${tolerance}.`, measured);
  const rewards = rewardsByStep[worst] as number[];
  const spread = `from ${Math.min(...rewards)} to ${Math.max(...rewards)}`;
  const message = `Over ${runs.length} runs, the reward of step ${worst + 1} ranges ${spread}: a variance of ${variances[worst]?.toPrecision(3)}, above the declared ${tolerance}.`;
  return fail(
    {
      code: "judge.unsteady",
      message,
      fix: "Make the judge more consistent: temperature 0, a pinned version, a sharper prompt.",
    },
    measured,
  );
}

export const episodeDeterminism = defineCheck({
  id: "runtime.episode_determinism",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const { plan, exchanges } = await planEpisode(context);
    const repeated = firstDivergence(context, exchanges, await replayPlan(sharedTarget(context), plan));
    if (repeated) return differsOnNewConnection(repeated);
    const stepless = withoutSteps(context, exchanges);
    if (stepless) return stepless;

    if (context.server)
      return pass("A new connection gives the same transcript. No other server was tried.", { runs: 2 });
    const elsewhere = await withQuietServer(context, async (starting) =>
      replayPlan(await targetFor(context, starting), plan),
    );
    const divergence = firstDivergence(context, exchanges, elsewhere);
    if (divergence) {
      const fix =
        "Keep per-process values out of replies: no host name, process id, start time, or Python's hash() and set order.";
      return fail(divergenceFinding("The plan, played on a newly started server, differs", divergence, fix));
    }
    if (context.manifest.capabilities.llm_judged) return judgeByVariance(context);
    return pass("The first run, a new connection and a newly started server give the same transcript.", { runs: 3 });
  },
  runOnTask: taskEpisodeDeterminism,
});
