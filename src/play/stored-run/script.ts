import { plannedOptions } from "../../package/manifest/plan.js";
import type { Package } from "../../package/package.js";
import { tableAt } from "../../support/json.js";
import { toolDescriptions } from "../actions/tools.js";
import type { Episode } from "../episode.js";
import type { Description } from "../target/target.js";
import type { EnvironmentDescription, StoredEpisode } from "./episode.js";

/** What it takes to read the actions of a run that stored only its tool calls. */
export const descriptionForReading = (
  { schema, tools }: Description,
  pkg: Package | undefined,
): EnvironmentDescription => ({
  actionSchema: tableAt(schema.action),
  tools: toolDescriptions(tools),
  planOptions: pkg && plannedOptions(pkg),
});

/** A stored episode as one that can be played again; undefined if it failed, or its seed or actions are not known. */
export function scriptOf({
  start,
  steps,
  actions,
  failed,
}: StoredEpisode): Pick<Episode, "start" | "actions"> | undefined {
  const { seed, episode_id, ...options } = start;
  if (failed || typeof seed !== "number" || actions === "unknown" || actions === "incomplete") return undefined;
  // A refused action changed nothing.
  const taken = steps.flatMap(({ action, observation }) => (action && observation !== null ? [action] : []));
  return { start: { seed, episode_id: String(episode_id), options }, actions: taken };
}
