import type { Random } from "./random.js";
import { invalidField, publicFields, type Shape } from "./schema.js";
import type { TaskList } from "./types.js";
import { after, isObject, type JsonObject, type MaybePromise } from "./values.js";

/** Copies lists and plain objects, so that no episode can change another's task. Functions and instances are shared. */
function copyOf(value: unknown, copies = new Map<object, unknown>()): unknown {
  const isData = Array.isArray(value) || (isObject(value) && Object.getPrototypeOf(value) === Object.prototype);
  if (!isData) return value;
  if (copies.has(value)) return copies.get(value);
  const copy = (Array.isArray(value) ? [...value] : { ...value }) as JsonObject;
  copies.set(value, copy);
  for (const key of Object.keys(copy)) copy[key] = copyOf(copy[key], copies);
  return copy;
}

/** An environment's tasks, by split. */
export class Tasks {
  readonly splits: string[];
  readonly #lists: Map<unknown, TaskList<unknown>>;
  readonly #publicTask: Shape | undefined;

  constructor(lists: Record<string, TaskList<unknown>>, publicTask: Shape | undefined) {
    this.splits = Object.keys(lists);
    this.#lists = new Map(Object.entries(lists));
    this.#publicTask = publicTask;
    if (this.splits.length === 0 || Object.values(lists).some((list) => typeof list?.at !== "function")) {
      throw new TypeError("tasks must give a list for each split, as in { train: […], test: […] }.");
    }
  }

  count(split: unknown): number {
    return this.#list(split).length;
  }

  /** The task that a reset asks for. What it leaves open is the training split, and the seed's choice. */
  choose(split: unknown, index: unknown, random: Random): unknown {
    const chosen = split ?? (this.#lists.has("train") ? "train" : this.splits[0]);
    // Drawn even when unused, so that naming the seed's own task does not change the rest of the episode.
    const drawn = Math.floor(random.float() * this.count(chosen));
    return copyOf(this.#at(chosen, index ?? drawn));
  }

  /** What anyone may know of a task: its coordinates and the fields of `publicTask`. */
  describe(split: unknown, index: unknown): MaybePromise<JsonObject> {
    const fields = publicFields(this.#publicTask, "public task", this.#at(split, index));
    return after(fields, (shown) => ({ split, index, ...shown }));
  }

  #list(split: unknown): TaskList<unknown> {
    const list = this.#lists.get(split);
    if (!list) throw invalidField("task", "split", `one of ${this.splits.join(", ")}`, split);
    return list;
  }

  #at(split: unknown, index: unknown): unknown {
    const list = this.#list(split);
    if (typeof index !== "number" || !Number.isInteger(index) || index < 0 || index >= list.length) {
      throw invalidField("task", "index", `a position among the ${list.length} tasks of ${split}, from 0`, index);
    }
    return list.at(index);
  }
}
