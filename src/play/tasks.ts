import type { Plan } from "../package/manifest/plan.js";
import type { JsonObject } from "../support/json.js";
import { sum } from "../support/numbers.js";
import { taskName } from "./task-file.js";

/** How an episode begins. */
export type Start = Plan["reset"];

/** Tasks that go together, such as a split of a data set. */
export interface TaskGroup {
  name: string;
  /** What it is for, such as `train`. */
  type?: unknown;
  count: number;
  /** The reset options that start one of them. */
  at(index: number): JsonObject;
}

/** What starts an environment's episodes. */
export interface TaskList {
  /** `seeds`: nothing but the seed, so there are no groups and no total. */
  kind: "seeds" | "splits" | "options" | "folders";
  groups: TaskGroup[];
  /** Where the list comes from, if nobody declared it. */
  foundIn?: string | undefined;
  /** Tasks that the package or its server names, and that no start was seen to give. */
  unreached?: { names: unknown[]; foundIn: string } | undefined;
  /** What the task API shows of a task. */
  listing?(options: JsonObject): Promise<unknown>;
}

export const SEEDED_TASKS: TaskList = { kind: "seeds", groups: [] };

export const totalOf = ({ kind, groups }: TaskList): number | null =>
  kind === "seeds" ? null : sum(groups.map(({ count }) => count));

export const listedTasks = (kind: TaskList["kind"], tasks: JsonObject[], foundIn?: string): TaskList => ({
  kind,
  foundIn,
  groups: [{ name: "tasks", count: tasks.length, at: (index) => tasks[index] ?? {} }],
});

/** The `data` of the reset that makes a start. */
export const resetDataOf = ({ options, seed, episode_id }: Start): JsonObject => ({ ...options, seed, episode_id });

/** A start's seed, `offset` further on. */
export const seedAfter = ({ seed }: Start, offset: number): number => (seed + offset) % 2 ** 32;

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

/** Visits each of `count` places once, from the first, in steps that spread any first few over them all. */
function spreadOrder(count: number): (turn: number) => number {
  let stride = Math.max(Math.round(count * 0.618), 1);
  while (greatestDivisor(stride, count) > 1) stride++;
  return (turn) => (turn * stride) % count;
}

/** A start, and what it is called in reports, such as `seed 7`, `train/17` or `easy`. */
export interface Task {
  name: string;
  start: Start;
  /** The reset arguments that choose it, as a task file holds them. */
  choice: JsonObject;
  group?: string | undefined;
}

export function seededTask(base: Start, offset: number): Task {
  const seed = seedAfter(base, offset);
  return { name: `seed ${seed}`, start: { ...base, seed }, choice: { ...base.options, seed } };
}

/**
 * Every task once, in a fixed order that takes from each group in turn. Seeds have no end, and tasks that are named by
 * reset options come round again with further seeds, since each may stand for a family.
 */
export function* tasksOf({ kind, groups }: TaskList, base: Start): Generator<Task> {
  const orders = groups.map(({ count }) => spreadOrder(count));
  const longest = Math.max(0, ...groups.map(({ count }) => count));
  for (let round = 0; round === 0 || kind === "seeds" || kind === "options"; round++) {
    const seed = seedAfter(base, round);
    if (kind === "seeds") yield seededTask(base, round);
    for (let turn = 0; turn < longest; turn++) {
      for (const [number, group] of groups.entries()) {
        if (turn >= group.count) continue;
        const index = kind === "splits" ? (orders[number]?.(turn) ?? turn) : turn;
        const options = group.at(index);
        const choice = round > 0 ? { ...options, seed } : options;
        yield {
          name: taskName(choice),
          start: { ...base, seed, options: { ...base.options, ...options } },
          choice,
          group: kind === "splits" ? group.name : undefined,
        };
      }
    }
  }
}

/** Sorts `train/9` before `train/10`. */
export const byTaskName = new Intl.Collator("en", { numeric: true }).compare;

/** Names the reset options of a task or an episode, which all seeds of one level share. */
export const levelOf = ({ start }: Pick<Task, "start">): string => JSON.stringify(start.options);
