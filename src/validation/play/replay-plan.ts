import type { Plan } from "../../package/manifest/plan.js";
import type { JsonObject } from "../../support/json.js";
import type { CheckContext } from "../check.js";
import { type Episode, toTranscript } from "./play.js";

const MAX_PLAN_ACTIONS = 100;
const MAX_SHOWN_LENGTH = 600;

/**
 * Turns an episode into a runtime plan that shows a fault again. The plan goes into the artifacts and `measured`, and
 * into `detail` when it is short enough to read.
 */
export function keepAsPlan(
  context: CheckContext,
  name: string,
  episode: Episode,
): { detail: string; measured: JsonObject } {
  const actions = episode.actions.length > 0 ? episode.actions.slice(0, MAX_PLAN_ACTIONS) : [{}];
  const plan: Plan = { plan_schema_version: "1", reset: episode.start, actions };
  const file = `replays/${name}.json`;
  const text = JSON.stringify(plan);
  context.addArtifact(file, plan);
  context.addArtifact(`transcripts/${name}.json`, toTranscript(`exploit: ${name}`, episode));
  return {
    detail:
      text.length <= MAX_SHOWN_LENGTH
        ? `This plan replays it:\n${text}`
        : `A plan replays it: measured.replay_plan under --json, or ${file} among the artifacts of --output.`,
    measured: { replay_plan: plan },
  };
}
