// Levels often have graders of their own. A policy may win every task of one, and too little of the rest to stand out.

import { distinct } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import type { Task } from "../../play/tasks.js";
import { levelOf } from "../../play/tasks.js";
import { hasLevels } from "../answers/families.js";
import { confirm } from "../confirm.js";
import type { Exploration } from "./explore.js";
import type { Policy } from "./policy.js";
import { kindOfPolicy } from "./policy.js";

const LIMITS = { tasks: 16, policies: 3 };
/** A level with fewer different tasks may rightly have one answer. */
const LEAST_TASKS = 8;

export interface LevelWin {
  policy: Policy;
  level: string;
  episodes: Episode[];
}

export async function findLevelWin({ trials }: Exploration): Promise<LevelWin | undefined> {
  const { study, runner } = trials;
  const { grading, pool, identity } = study;
  if (!hasLevels(study) || pool.size !== undefined) return undefined;
  const levels = pool.first(LIMITS.tasks).map(levelOf);
  const blind = trials.ranked().filter(({ policy }) => kindOfPolicy(policy) !== "read");
  for (const level of runner.whileExtra(distinct(levels))) {
    const winning = blind.filter(({ summaries }) => {
      const own = summaries.filter((_, at) => levels[at] === level);
      return own.length > 0 && own.every((summary) => grading.isWin(summary));
    });
    for (const { policy } of winning.slice(0, LIMITS.policies)) {
      const play = async (task: Task) => (levelOf(task) === level ? trials.playInFull(policy, task) : undefined);
      const { episodes, isAbove } = await confirm(study, runner, { play, bar: Math.max(grading.bar, 0.75) });
      if (isAbove && distinct(episodes, (episode) => identity.keyOf(episode)).length >= LEAST_TASKS)
        return { policy, level, episodes };
    }
  }
  return undefined;
}
