import { rounded, sumOf } from "../../../play/score.js";
import type { Exchange } from "../../../play/session/session.js";
import { nameOfExchange } from "../../../play/session/session.js";
import { probeCrashes } from "../../../probes/crashes.js";
import { probeEndings } from "../../../probes/endings.js";
import type { Study } from "../../../probes/study.js";
import type { Finding } from "../../../support/finding.js";
import { isObject, showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import type { CheckContext } from "../../check.js";
import { defineCheck } from "../../check.js";
import { keepEpisode, replayPlanOf } from "../../evidence/artifacts.js";
import { firstEpisode, resultsOf, withoutSteps } from "../../evidence/plan-episode.js";
import { outcomeFor } from "../../evidence/probe-outcome.js";
import { groundworkOf, leaksOf, refusalsOf, searchOf, studyOf, sweepOf } from "../../evidence/probing.js";
import { findingOf } from "../../evidence/wording.js";
import { taskRewardWellFormed } from "../../trials/runtime-checks.js";

function malformedReward(exchange: Exchange): Finding | undefined {
  const { reward, observation } = exchange.data;
  const problem = (what: string, fix: string): Finding => ({
    code: "reward.malformed",
    level: "fault",
    message: `At ${nameOfExchange(exchange)}, /reward ${what}.`,
    fix,
  });
  if (reward === undefined) {
    const isInside = isObject(observation) && "reward" in observation;
    return problem(
      isInside ? "is inside the observation, where clients do not look" : "is missing",
      "Send `reward` beside `observation`.",
    );
  }
  if (reward === null) {
    return exchange.request.type === "reset"
      ? undefined
      : problem("is null", "Give every step a number, 0 if it earned nothing. Python's NaN also arrives as null.");
  }
  return Number.isFinite(reward)
    ? undefined
    : problem(`is ${showValue(reward)}, not a finite number`, "Send a finite number.");
}

/** The same in any other episode. */
function unscoredStep(context: CheckContext, { log: { unscored } }: Study): Finding[] {
  if (!unscored) return [];
  const { episode, step } = unscored;
  const exchange = { request: { type: "step" }, step, raw: "", data: episode.results[step] ?? {} };
  const finding = malformedReward(exchange);
  const message = `${finding?.message} The action was ${showValue(episode.actions.at(-1))}.`;
  return finding ? [{ ...finding, message, ...keepEpisode(context, "reward.malformed", episode) }] : [];
}

function outOfRange(context: CheckContext, { log, claims }: Study): Finding[] {
  const { low, high, epsilon } = claims.scale;
  const isAbove = (log.highest?.reward ?? high) > high + epsilon;
  const worst = isAbove ? log.highest : (log.lowest?.reward ?? low) < low - epsilon ? log.lowest : undefined;
  if (!worst || claims.range === "assumed") return [];
  const { episode, step, reward } = worst;
  // A range under the author's own keys is often that of the episode's grade, which penalties and rounding pass.
  const isBinding = claims.range === "declared" || reward > high + 0.05 * (high - low);
  // Where the sum is the score, one step may make up for others.
  const isMadeUpFor = claims.measure === "sum" && sumOf(episode) >= low - epsilon && sumOf(episode) <= high + epsilon;
  return [
    {
      code: "reward.out_of_range",
      level: isBinding && !isMadeUpFor ? "fault" : "warning",
      message: `At step ${step}, /reward is ${rounded(reward)}, outside the ${claims.range} range of ${low} to ${high}. The action was ${showValue(episode.actions.at(-1))}.`,
      fix: "Keep the reward within its range, or declare the real range.",
      ...keepEpisode(context, "reward.out_of_range", episode),
    },
  ];
}

export const rewardWellFormed = defineCheck({
  id: "runtime.reward_well_formed",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const [study, { exploration }, search] = await Promise.all([
      studyOf(context),
      groundworkOf(context),
      searchOf(context),
    ]);
    // Any probe's episode may show a bad reward or a crash, so those are looked for last.
    const [endings] = await Promise.all([
      probeEndings(exploration, search.wins),
      leaksOf(context),
      refusalsOf(context),
    ]);
    const crashes = await probeCrashes(exploration);
    const results = resultsOf((await firstEpisode(context)).exchanges);
    const malformed = results.flatMap((exchange) => malformedReward(exchange) ?? []).slice(0, 10);
    const findings = [
      ...(malformed.length > 0 ? malformed : unscoredStep(context, study)),
      ...outOfRange(context, study),
      ...[...crashes.detections, ...endings.detections].map((detection) => findingOf(context, detection, study)),
    ];
    const { episodes, steps } = study.log;
    const measured = {
      rewards: results.map(({ data }) => (Number.isFinite(data.reward) ? data.reward : null)),
      ...replayPlanOf(context, "reward-well-formed", findings),
    };
    const seen = `The rewards of ${plural(steps, "step")} are finite${study.claims.range === "assumed" ? "" : " and in range"}.`;
    const cutBy = search.cutBy ?? crashes.cutBy;
    const outcome = outcomeFor(
      findings,
      {
        cutBy,
        coverage: {
          ...search.coverage,
          tasks_played: Math.max(search.coverage.tasks_played, (await sweepOf(context)).rows.length),
          episodes,
          complete: !cutBy,
        },
      },
      seen,
      measured,
    );
    return outcome.status === "pass" && steps === 0 ? (withoutSteps(context, []) ?? outcome) : outcome;
  },
  runOnTask: taskRewardWellFormed,
});
