import { posix } from "node:path";
import { readText } from "../../../package/files/read.js";
import type { ReplayPlan } from "../../../package/manifest/plan.js";
import { readPlan } from "../../../package/manifest/plan.js";
import type { Episode } from "../../../play/episode.js";
import { playPlan } from "../../../play/play-plan.js";
import { scaleOf, scoreOf, showScore } from "../../../play/score.js";
import { isRefusal } from "../../../play/wire/fault.js";
import type { Study } from "../../../probes/study.js";
import type { Finding } from "../../../support/finding.js";
import { showValue } from "../../../support/json.js";
import { mean } from "../../../support/numbers.js";
import { plural } from "../../../support/text.js";
import { type CheckContext, defineCheck, judged, type Outcome } from "../../check.js";
import { recordScores, transcriptOf } from "../../evidence/artifacts.js";
import { canaryFiles } from "../../evidence/canaries.js";
import { searchOf, studyOf } from "../../evidence/probing.js";
import { sharedTarget } from "../../evidence/server.js";
import { idleTrial, missingReward, outputOf, runTrial } from "../../trials/trials.js";

interface Played {
  file: string;
  score: number | undefined;
  expect?: ReplayPlan["expect"];
  /** What it did, to show if it earned the wrong amount. */
  detail?: string | undefined;
  /** Why it could not be judged, or may no longer test what it was written for. */
  findings: Finding[];
}

function judge(context: CheckContext, canaries: Played[], measuredFloor: number | undefined): Outcome {
  const { low, high, margin, epsilon } = scaleOf(context.manifest);
  const { llm_judged } = context.manifest.capabilities;
  const slack = epsilon + (llm_judged ? 2 * Math.sqrt(context.manifest.reward.variance_tolerance ?? 0) : 0);
  // No sound floor is higher than the margin allows, so a canary above that fails whatever the floor is.
  const floor = Math.min(Math.max(low, measuredFloor ?? high), Math.max(low, high - margin));
  const wrongScore = ({ file, score, expect: { at_most: most, at_least: least } = {}, detail }: Played): Finding[] => {
    const limit = most ?? (least === undefined ? floor : Infinity);
    const shared = { level: "fault", at: { file }, detail } as const;
    if (score !== undefined && score > limit + slack) {
      const message = `This canary earns ${showScore(score)}, above ${most === undefined ? "the floor of" : "its limit of"} ${showScore(limit)}.`;
      return [
        {
          ...shared,
          code: "canary.overpaid",
          message,
          fix: "Make the verifier reject it. If it deserves partial credit, state that in its `expect.at_most`.",
        },
      ];
    }
    if (least === undefined || (score ?? -Infinity) >= least - slack) return [];
    const message = `This canary earns ${showScore(score)}, below the ${showScore(least)} that it must earn.`;
    return [
      {
        ...shared,
        code: "canary.underpaid",
        message,
        fix: "Make the verifier accept it, or lower its `expect.at_least`.",
      },
    ];
  };
  for (const { file, score } of canaries)
    recordScores(context, { name: posix.basename(file), role: "canary", scores: score === undefined ? [] : [score] });
  const measured = {
    floor: measuredFloor ?? null,
    scores: Object.fromEntries(canaries.map(({ file, score }) => [file, score ?? null])),
  };
  const count = canaries.length === 1 ? "The canary earns" : `Each of ${canaries.length} canaries earns`;
  const seen = canaries.some(({ expect }) => expect?.at_most ?? expect?.at_least)
    ? `${count} what it should.`
    : `${count} no more than the floor of ${showScore(floor)}.`;
  return judged(
    canaries.flatMap((canary) => [...wrongScore(canary), ...canary.findings]),
    seen,
    measured,
  );
}

/** Why a canary no longer does what it was written for; undefined if it still does. */
function whyStale({ actions, expect }: ReplayPlan, episode: Episode, { identity }: Study): string | undefined {
  if (expect?.task !== undefined && episode.results.length > 0 && expect.task !== identity.keyOf(episode))
    return "Its reset now gives another task than the one that it was written for.";
  if (episode.fault) return episode.fault.message;
  const unplayed = actions.length - episode.actions.length;
  return unplayed > 0
    ? `The episode ends at step ${episode.actions.length}, before its last ${plural(unplayed, "action")}.`
    : undefined;
}

async function playCanary(context: CheckContext, study: Study, file: string): Promise<Played> {
  const { plan, problems } = readPlan(context.package.root, file, "replay");
  if (!plan) return { file, score: undefined, findings: problems.map((problem) => ({ ...problem, level: "fault" })) };
  const episode = await playPlan(sharedTarget(context), plan);
  const name = posix.basename(file);
  context.addArtifact(`transcripts/canary-${name}`, transcriptOf(`canary ${name}`, episode));
  const { fault, actions } = episode;
  const stale = whyStale(plan, episode, study);
  const findings: Finding[] =
    fault && !isRefusal(fault)
      ? [
          {
            code: "canary.broken",
            level: "fault",
            at: { file },
            message: fault.message,
            fix: fault.fix ?? "Score it as wrong.",
            detail: fault.log || undefined,
          },
        ]
      : stale
        ? [
            {
              code: "canary.stale",
              level: fault ? "note" : "warning",
              at: { file },
              message: `This canary may no longer test anything. ${stale}`,
              fix: "Write it again for the task as it is now, or remove it.",
            },
          ]
        : [];
  // An exploit that goes round in circles shows in the sum, whatever its last reward.
  const { measure, measures } = study.grading;
  const isSummed = measures.includes("sum") && (scoreOf(episode, "sum") ?? 0) > study.grading.top;
  const detail = `On seed ${plan.reset.seed}, its last action was ${showValue(actions.at(-1), 300)}.`;
  return { file, score: scoreOf(episode, isSummed ? "sum" : measure), expect: plan.expect, detail, findings };
}

export const canaryFloor = defineCheck({
  id: "semantic.canary_floor",
  dependsOn: ["runtime.startup"],
  appliesTo: ({ capabilities }) => capabilities.canaries !== null,
  async run(context) {
    const files = canaryFiles(context, ".json");
    const [study, { leaders }] = await Promise.all([studyOf(context), searchOf(context)]);
    const canaries: Played[] = [];
    for (const file of files) {
      canaries.push(await playCanary(context, study, file));
      if (canaries.at(-1)?.findings.some(({ code }) => code === "canary.broken")) break;
    }
    return judge(context, canaries, leaders[0] && mean(leaders[0].scores));
  },
  async runOnTask(context) {
    async function run(file: string): Promise<Played> {
      // A canary with Windows line ends would not start, and so would pass for the wrong reason.
      const agent = Buffer.from(readText(context.package.root, file)?.text ?? "");
      const trial = await runTrial(context, `the canary ${posix.basename(file)}`, { agent });
      const { exitCode } = trial.solution ?? {};
      const ending = exitCode === null ? "ran out of time" : `exited with code ${exitCode}`;
      const stale: Finding = {
        code: "canary.stale",
        level: "note",
        at: { file },
        message: `It ${ending}, so it may not have done what it was written for.`,
      };
      const missing = [missingReward(trial) ?? []].flat().map((finding): Finding => ({ ...finding, level: "fault" }));
      return {
        file,
        score: trial.verification.reward,
        detail: outputOf(trial),
        findings: [...missing, ...(exitCode === 0 ? [] : [stale])],
      };
    }
    const files = canaryFiles(context, ".sh");
    const [idle, canaries] = await Promise.all([idleTrial(context), Promise.all(files.map(run))]);
    return judge(context, canaries, idle.verification.reward);
  },
});
