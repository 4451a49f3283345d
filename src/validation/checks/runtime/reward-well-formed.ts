import { type Exchange, nameOfExchange } from "../../../play/wire/connection.js";
import type { Finding } from "../../../support/finding.js";
import { isObject, showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { defineCheck, fail, pass } from "../../check.js";
import { measuredEpisode, withoutSteps } from "../../evidence/plan-episode.js";
import { resultsOf } from "../../evidence/transcript.js";
import { taskRewardWellFormed } from "../../trials/runtime-checks.js";

function rewardProblem(exchange: Exchange, range: [number, number] | undefined): Finding | undefined {
  const { reward, observation } = exchange.data;
  const problem = (what: string, fix: string): Finding => ({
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
  if (typeof reward !== "number" || !Number.isFinite(reward))
    return problem(`is ${showValue(reward)}, not a finite number`, "Send a finite number.");
  if (!range || (reward >= range[0] && reward <= range[1])) return undefined;
  return problem(
    `is ${reward}, outside the declared range of ${range[0]} to ${range[1]}`,
    "Keep the reward within reward.range, or declare the real range.",
  );
}

export const rewardWellFormed = defineCheck({
  id: "runtime.reward_well_formed",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const { exchanges } = await measuredEpisode(context);
    const results = resultsOf(exchanges);
    const range = context.package.declaration === "valid" ? context.manifest.reward.range : undefined;
    const problems = results.flatMap((exchange) => rewardProblem(exchange, range) ?? []);
    const measured = { rewards: results.map(({ data: { reward } }) => (Number.isFinite(reward) ? reward : null)) };
    if (problems.length > 0) return fail(problems.slice(0, 10), measured);
    return (
      withoutSteps(context, exchanges) ??
      pass(`The rewards of ${plural(results.length - 1, "step")} are finite and in range.`, measured)
    );
  },
  runOnTask: taskRewardWellFormed,
});
