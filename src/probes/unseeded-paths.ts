// Chance that ignores the seed may enter only after some moves, as in an opponent's reply to good play.

import { formsOf } from "../play/actions/forms.js";
import { textOf } from "../play/actions/leaves.js";
import type { Episode } from "../play/episode.js";
import { isDone, replaying } from "../play/episode.js";
import { rewardsOf } from "../play/score.js";
import type { Task } from "../play/tasks.js";
import { showDifference } from "../play/wire/json.js";
import { seededRandom } from "../runtime/random.js";
import { valueAtPointer } from "../support/json.js";
import type { Detection } from "./detection.js";
import { upTo } from "./episode-log.js";
import type { Runner } from "./runner.js";
import type { Basis } from "./seeds.js";
import { randomWalk } from "./solving/random-action.js";

const LIMITS = { walks: 400, steps: 8, stepsInAll: 1200, seconds: 4, replays: 6, withNothingNew: 24 };

/** Where two plays of the same actions part. A reward that varies alone is the verifier's doing. */
function parting({ identity }: Basis, first: Episode, again: Episode): ReturnType<Basis["identity"]["difference"]> {
  if (first.fault || again.fault) return undefined;
  identity.learnFromReplay(first, again);
  const found = identity.difference(first, again, false);
  return found?.pointer === "/done" ? undefined : found;
}

async function confirmed(basis: Basis, runner: Runner, task: Task, walk: Episode): Promise<Detection | undefined> {
  const replay = (): Promise<Episode> => runner.play(task, replaying(walk.actions), { fresh: true });
  const first = await replay();
  for (let tries = 0; tries < LIMITS.replays; tries++) {
    const again = await replay();
    const found = parting(basis, first, again);
    if (!found) continue;
    // A value that the reset does not show may only measure a step, as a duration does.
    const shown = valueAtPointer(first.results[0], found.pointer);
    const isState = typeof shown === "number" && shown !== 0;
    const isPaidOtherwise =
      basis.claims.judgeVariance === undefined && rewardsOf(first).join() !== rewardsOf(again).join();
    const { seed } = task.start;
    return {
      code: "seed.ignored",
      level: isState || isPaidOtherwise ? "fault" : "warning",
      episode: upTo(first, found.step),
      data: { seed, seeds: [seed], step: found.step, pointer: found.pointer, values: showDifference(found) },
    };
  }
  return undefined;
}

/** Walks at random, and plays each walk again. */
export async function findUnseededPath(basis: Basis, runner: Runner, tasks: Task[]): Promise<Detection | undefined> {
  const forms = formsOf(basis.description, basis.plan.actions);
  if (forms.length === 0 || tasks.length === 0) return undefined;
  runner.allowExtra((basis.budget.episodes ?? Infinity) / 4, LIMITS.seconds);
  const attempt = async (turn: number): Promise<{ task: Task; walk: Episode; differs: boolean }> => {
    const [task, random] = [tasks[turn % tasks.length] as Task, seededRandom(turn)];
    const walk = await runner.play(task, randomWalk(forms, [], LIMITS.steps, random));
    const again = walk.actions.length > 1 ? await runner.play(task, replaying(walk.actions)) : undefined;
    return { task, walk, differs: again !== undefined && parting(basis, walk, again) !== undefined };
  };
  const seen = new Set<string>();
  let [steps, stale, goesOn] = [0, 0, false];
  for await (const { task, walk, differs } of runner.stream(runner.whileExtra(Array(LIMITS.walks).keys()), attempt)) {
    if (differs) return confirmed(basis, runner, task, walk);
    steps += Math.max(walk.actions.length, 1);
    goesOn ||= walk.actions.length > 1 || (!isDone(walk) && !walk.fault);
    const known = seen.size;
    for (const { observation } of goesOn ? walk.results : []) seen.add(textOf(observation));
    stale = seen.size > known ? 0 : stale + 1;
    if (steps >= LIMITS.stepsInAll || stale >= LIMITS.withNothingNew) break;
  }
  return undefined;
}
