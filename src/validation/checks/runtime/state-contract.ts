import { isServed } from "../../../package/manifest/manifest.js";
import type { Exchange } from "../../../play/session/session.js";
import { nameOfExchange } from "../../../play/session/session.js";
import { firstDifference, parseAsWritten, showDifference, WrittenNumber } from "../../../play/wire/json.js";
import type { Finding } from "../../../support/finding.js";
import { showValue } from "../../../support/json.js";
import { defineCheck, fail, pass } from "../../check.js";
import { planEpisode, withoutSteps } from "../../evidence/plan-episode.js";

function wrongEpisodeId(exchange: Exchange, episodeId: string): Finding | undefined {
  if (exchange.data.episode_id === episodeId) return undefined;
  return {
    message: `In ${nameOfExchange(exchange)}, /episode_id is ${showValue(exchange.data.episode_id)}, not the requested ${showValue(episodeId)}.`,
    fix: "Let reset take `episode_id`, and report that id in the state.",
  };
}

function wrongStepCount(exchange: Exchange): Finding | undefined {
  const { data } = parseAsWritten(exchange.raw) as { data: { step_count?: unknown } };
  const difference = firstDifference(data.step_count, new WrittenNumber(String(exchange.step)));
  if (!difference) return undefined;
  const [found, expected] = showDifference(difference);
  return {
    message: `In ${nameOfExchange(exchange)}, /step_count is ${found}, not ${expected}.`,
    fix: "Count in whole numbers: 0 after a reset, and one more for every step.",
  };
}

export const stateContract = defineCheck({
  id: "runtime.state_contract",
  dependsOn: ["runtime.startup"],
  appliesTo: isServed,
  async run(context) {
    const { plan, exchanges } = await planEpisode(context, "ws");
    const states = exchanges.filter(({ request }) => request.type === "state");
    // Each fault tends to repeat at every later step, so its first sighting stands for the rest.
    const problems = [
      states.map((state) => wrongEpisodeId(state, plan.reset.episode_id)).find(Boolean),
      states.map(wrongStepCount).find(Boolean),
    ].filter((problem) => problem !== undefined);
    if (problems.length > 0) return fail(problems, { states: states.length });
    return (
      withoutSteps(context, exchanges) ??
      pass(`All ${states.length} states have the requested episode id and the right step count.`, {
        states: states.length,
      })
    );
  },
});
