import type { Plan } from "../package/manifest/plan.js";
import { formsOf } from "./actions/forms.js";
import { distinct } from "./actions/leaves.js";
import { simpleActions } from "./actions/values.js";
import type { Episode } from "./episode.js";
import { isDone, play, replayOf } from "./episode.js";
import { rewardOf } from "./score.js";
import type { Target } from "./target/target.js";
import type { Start } from "./tasks.js";
import { isRefusal } from "./wire/fault.js";

const LIMITS = { candidates: 24, steps: 4, actionBytes: 8192 };

/** Where the episodes of a package with no plan begin. */
export const DEFAULT_START: Start = { episode_id: "validation-probe", seed: 42, options: {} };

/** The episodes of one step that the server takes, those that earn a number and show something new first. */
export async function acceptedSteps(
  target: Target,
  start: Start,
): Promise<{ accepted: Episode[]; refused: Episode[] }> {
  const candidates = simpleActions(formsOf(await target.describe())).filter(
    (action) => JSON.stringify(action).length <= LIMITS.actionBytes,
  );
  const [accepted, refused]: [Episode[], Episode[]] = [[], []];
  for (const action of candidates.slice(0, LIMITS.candidates)) {
    const episode = await play(target, replayOf({ start, actions: [action] }));
    (episode.fault || episode.actions.length === 0 ? refused : accepted).push(episode);
    // A server that hangs or dies would do so again.
    if (accepted.length >= 2 * LIMITS.steps || (episode.fault && !isRefusal(episode.fault))) break;
  }
  const firsts = new Set(distinct(accepted, ({ results }) => JSON.stringify(results[1])));
  const rank = (episode: Episode): number =>
    (rewardOf(episode.results[1]) === undefined ? 2 : 0) + (firsts.has(episode) ? 0 : 1);
  return { accepted: accepted.sort((a, b) => rank(a) - rank(b)), refused };
}

/** A few steps that the server takes in a row, with one that ends the episode last. It has no actions if it takes none. */
export async function derivePlan(target: Target, start: Start, accepted: Episode[]): Promise<Plan> {
  const going = accepted.filter((episode) => !isDone(episode));
  const steps = Array.from({ length: LIMITS.steps - 1 }, (_, step) => going[step % going.length] ?? []).flat();
  const wanted = [...steps, ...accepted.filter(isDone).slice(0, 1)].flatMap((episode) => episode.actions);
  const { actions, results } = await play(target, replayOf({ start, actions: wanted }));
  return { plan_schema_version: "1", reset: start, actions: actions.slice(0, Math.max(results.length - 1, 1)) };
}
