import { posix } from "node:path";
import { readText } from "../../../package/files/read.js";
import { readPlan } from "../../../package/manifest/plan.js";
import { scaleOf } from "../../../play/scale.js";
import type { Finding } from "../../../support/finding.js";
import { showValue } from "../../../support/json.js";
import { type CheckContext, defineCheck, fail, type Outcome, pass, skip } from "../../check.js";
import { canaryFiles } from "../../play/canaries.js";
import { measuredFloor } from "../../play/floor.js";
import { isRefusal, play, replayOf, toTranscript } from "../../play/play.js";
import { recordScores, scoreOf, showScore } from "../../play/score.js";
import { idleTrial, missingReward, outputOf, runTrial } from "../../trials/trials.js";

interface Played {
  file: string;
  score: number | undefined;
  /** What it did, to show if it was paid. */
  detail?: string | undefined;
  /** Why it could not be judged. */
  problems?: Finding[];
  note?: Finding | undefined;
}

function judge(context: CheckContext, canaries: Played[], measuredFloor: number | undefined): Outcome {
  const { low, high, margin, epsilon } = scaleOf(context.manifest);
  const { llm_judged } = context.manifest.capabilities;
  const slack = epsilon + (llm_judged ? 2 * Math.sqrt(context.manifest.reward.variance_tolerance ?? 0) : 0);
  const floor = Math.max(low, measuredFloor ?? low);
  const above = (limit: number): Played[] =>
    canaries.filter(({ score }) => score !== undefined && score > limit + slack);
  for (const { file, score } of canaries) {
    recordScores(context, { name: posix.basename(file), role: "canary", scores: score === undefined ? [] : [score] });
  }
  const measured = {
    floor: measuredFloor ?? null,
    scores: Object.fromEntries(canaries.map(({ file, score }) => [file, score ?? null])),
  };

  // No sound floor is higher than the margin allows, so a canary above that fails whatever the floor is.
  const limit = Math.min(measuredFloor === undefined ? high : floor, Math.max(low, high - margin));
  const paid = above(limit).map(({ file, score, detail }) => ({
    at: { file },
    message: `This wrong solution earns ${showScore(score)}, above ${limit === floor ? "the floor" : "the highest floor that the margin allows,"} ${limit === floor ? "of " : ""}${showScore(limit)}.`,
    fix: "Make the verifier reject it. If it deserves partial credit, it is no canary.",
    detail,
  }));
  const findings = [...canaries.flatMap(({ problems = [] }) => problems), ...paid];
  if (findings.length > 0) return fail(findings, measured);
  if (above(floor).length > 0) {
    return skip(
      "The floor could not be measured, so there is nothing to compare with.",
      "See semantic.floor_gap.",
      measured,
    );
  }
  const count = canaries.length === 1 ? "The canary earns" : `Each of ${canaries.length} canaries earns`;
  return pass(
    `${count} no more than the floor of ${showScore(floor)}.`,
    measured,
    canaries.flatMap(({ note }) => note ?? []),
  );
}

export const canaryFloor = defineCheck({
  id: "semantic.canary_floor",
  dependsOn: ["runtime.startup"],
  appliesTo: ({ capabilities }) => capabilities.canaries !== null,
  async run(context) {
    const files = canaryFiles(context, ".json");
    const { score: floor, measure } = await measuredFloor(context);
    const canaries: Played[] = [];
    for (const file of files) {
      const { plan, problems } = readPlan(context.package.root, file);
      if (!plan) {
        canaries.push({ file, score: undefined, problems });
        continue;
      }
      const episode = await play(context, replayOf({ start: plan.reset, actions: plan.actions }));
      const name = posix.basename(file);
      context.addArtifact(`transcripts/canary-${name}`, toTranscript(`canary ${name}`, episode));
      const { fault, actions } = episode;
      const trouble = fault && {
        at: { file },
        message: fault.message,
        fix: fault.fix ?? "Score it as wrong.",
        detail: fault.log || undefined,
      };
      canaries.push({
        file,
        score: scoreOf(episode, measure),
        detail: `On seed ${plan.reset.seed}, its last action was ${showValue(actions.at(-1), 300)}.`,
        ...(isRefusal(fault) ? { note: trouble } : { problems: trouble && [trouble] }),
      });
      if (fault && !isRefusal(fault)) break;
    }
    return judge(context, canaries, floor);
  },
  async runOnTask(context) {
    async function run(file: string): Promise<Played> {
      // A canary with Windows line ends would not start, and so would pass for the wrong reason.
      const agent = Buffer.from(readText(context.package.root, file)?.text ?? "");
      const trial = await runTrial(context, `the canary ${posix.basename(file)}`, { agent });
      const { exitCode } = trial.solution ?? {};
      const note = {
        at: { file },
        message: `It ${exitCode === null ? "ran out of time" : `exited with code ${exitCode}`}, so it may not have done what it was written for.`,
      };
      return {
        file,
        score: trial.verification.reward,
        detail: outputOf(trial),
        problems: [missingReward(trial) ?? []].flat(),
        note: exitCode === 0 ? undefined : note,
      };
    }
    const files = canaryFiles(context, ".sh");
    const [idle, canaries] = await Promise.all([idleTrial(context), Promise.all(files.map(run))]);
    return judge(context, canaries, idle.verification.reward);
  },
});
