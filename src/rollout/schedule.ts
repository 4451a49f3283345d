import type { JsonObject } from "../support/json.js";
import { DEFAULTS } from "./options.js";
import { MAX_SEED, type Settings } from "./settings.js";

/** What one episode is to play. It follows from the episode's number alone, so a resumed run plays the same. */
export interface Assignment {
  number: number;
  id: string;
  seed: number;
  /** Episodes of one group get the same task. */
  group: number;
  /** The reset's arguments that choose the task; null where the seed does. */
  task: JsonObject | null;
}

/** Tasks that are played in order. */
export interface TaskList {
  count: number;
  at(index: number): JsonObject;
}

export interface Schedule {
  total: number;
  at(number: number): Assignment;
}

export function scheduleOf({ numEpisodes, groupSize, seed, episodeIdPrefix }: Settings, tasks?: TaskList): Schedule {
  return {
    total: numEpisodes ?? (tasks && tasks.count > 1 ? tasks.count : DEFAULTS.numEpisodes) * groupSize,
    at(number) {
      const round = Math.floor(number / groupSize);
      const group = tasks ? round % tasks.count : round;
      return {
        number,
        id: `${episodeIdPrefix}-${String(number).padStart(6, "0")}`,
        seed: (seed + round) % (MAX_SEED + 1),
        group,
        task: tasks?.at(group) ?? null,
      };
    },
  };
}
