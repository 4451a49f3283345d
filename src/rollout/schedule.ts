import type { Outcome } from "../play/stored-run/outcome.js";
import { grouped } from "../play/stored-run/task-results.js";
import { taskKey } from "../play/task-file.js";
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
  /** What a task file calls it. */
  taskName?: string | undefined;
}

/** Tasks that are played in order. */
export interface TaskList {
  count: number;
  at(index: number): JsonObject;
  nameAt?(index: number): string | undefined;
}

export interface Schedule {
  total: number;
  at(number: number): Assignment;
}

const idOf = (prefix: string, number: number): string => `${prefix}-${String(number).padStart(6, "0")}`;

export const numberOf = (id: string): number => Number(/\d+$/.exec(id)?.[0] ?? 0);

export function scheduleOf(settings: Settings, tasks?: TaskList): Schedule {
  const { numEpisodes, groupSize, seed, episodeIdPrefix } = settings;
  const playsEachOnce = tasks && (tasks.count > 1 || settings.tasks !== undefined);
  return {
    total: numEpisodes ?? (playsEachOnce ? tasks.count : DEFAULTS.numEpisodes) * groupSize,
    at(number) {
      const round = Math.floor(number / groupSize);
      const group = tasks ? round % tasks.count : round;
      const task = tasks?.at(group) ?? null;
      return {
        number,
        id: idOf(episodeIdPrefix, number),
        seed: typeof task?.seed === "number" ? task.seed : (seed + round) % (MAX_SEED + 1),
        group,
        task,
        taskName: tasks?.nameAt?.(group),
      };
    },
  };
}

/**
 * The schedule of a run whose list of tasks has changed, so that an id no longer tells the task. A stored episode
 * fills a place of its own task. Any other place keeps its id if that is free, or else gets a new one.
 */
export function reassigned(schedule: Schedule, outcomes: Iterable<Outcome>, prefix: string): Schedule {
  const stored = [...outcomes].filter(({ id }) => id === idOf(prefix, numberOf(id)));
  stored.sort((a, b) => numberOf(b.id) - numberOf(a.id));
  const taken = new Set(stored.map(({ id }) => id));
  const unplaced = new Map(grouped(stored, ({ key }) => key).map((episodes) => [episodes[0]?.key, episodes]));
  let spare = Math.max(schedule.total, numberOf(stored[0]?.id ?? "") + 1);
  const ids = Array.from({ length: schedule.total }, (_, number) => {
    const { id, task, seed } = schedule.at(number);
    return unplaced.get(taskKey(task ?? { seed }))?.pop()?.id ?? (taken.has(id) ? idOf(prefix, spare++) : id);
  });
  return { total: schedule.total, at: (number) => ({ ...schedule.at(number), id: ids[number] as string }) };
}
