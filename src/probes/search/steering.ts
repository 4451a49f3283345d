// To push by the error that is shown, step after step, is how a simulation is steered, and no way around its task.

import { textOf } from "../../play/actions/leaves.js";
import { type Episode, replaying } from "../../play/episode.js";
import { seededTask } from "../../play/tasks.js";
import { copyFrom } from "../material/places.js";
import { fillsOf, type Policy } from "./policy.js";
import type { Trials } from "./trials.js";

/** Whether all that a policy copies is numbers which its own moves change, as those of the plan do otherwise. */
export async function isSteering({ study, runner }: Trials, policy: Policy, won: Episode): Promise<boolean> {
  const places = fillsOf(policy).flatMap(({ place }) => place ?? []);
  if (won.actions.length < 2 || !study.seeds.isRepeatable) return false;
  const other = study.plan.actions.find((action) => textOf(action) !== textOf(won.actions[0]));
  const { results } = await runner.play(seededTask(won.start, 0), replaying(other ? [other] : []));
  return places.every((place) => {
    const [first, own, others] = [won.results[0], won.results[1], results[1]].map((one) =>
      Number(copyFrom(one, place)),
    );
    return [first, own, others].every(Number.isFinite) && own !== others;
  });
}
