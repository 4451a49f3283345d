import type { Blueprint } from "../blueprint.js";
import { hasCode } from "../errors.js";
import { closedObject } from "../published-schemas.js";
import { invalidField, refuseUnknownKeys } from "../schema.js";
import type { Tasks } from "../tasks.js";
import { attempt, type JsonObject, type MaybePromise } from "../values.js";
import { HttpError, inBody, json, parseBody, type Route } from "./http.js";

const SPLIT_TYPES = ["train", "validation", "test"];
const PREVIEW_SIZE = 1000;
const LONGEST_RANGE = 10_000;

/** The positions that each route takes beside `split`. */
type Positions = Record<string, "required" | "optional">;

function parseQuery(body: string, positions: Positions): JsonObject {
  const query = parseBody(body);
  refuseUnknownKeys("request", query, ["split", ...Object.keys(positions)]);
  if (typeof query.split !== "string") throw invalidField("request", "split", "a split's name", query.split);
  for (const [key, need] of Object.entries(positions)) {
    const leftOut = query[key] == null && need === "optional";
    if (!leftOut && !Number.isInteger(query[key])) throw invalidField("request", key, "a whole number", query[key]);
  }
  return query;
}

/** Bounds follow Python's slices: negative ones count from the end, and all are clamped. */
function describeRange(tasks: Tasks, { split, start, stop }: JsonObject): Promise<JsonObject[]> {
  const count = tasks.count(split);
  const clamp = (bound: number): number => (bound < 0 ? Math.max(count + bound, 0) : Math.min(bound, count));
  const first = clamp((start ?? 0) as number);
  const length = Math.max(clamp((stop ?? count) as number) - first, 0);
  if (length > LONGEST_RANGE)
    throw new HttpError(400, `Ask for at most ${LONGEST_RANGE} tasks at once, not ${length}.`);
  return Promise.all(Array.from({ length }, async (_, offset) => tasks.describe(split, first + offset)));
}

export function taskRoutes({ name, tasks }: Blueprint): Route[] {
  const base = `/${encodeURIComponent(name)}`;
  const declared = (): Tasks => {
    if (!tasks) throw new HttpError(501, `${name} declares no tasks.`);
    return tasks;
  };
  const post = (
    path: string,
    summary: string,
    positions: Positions,
    read: (query: JsonObject) => MaybePromise<unknown>,
  ): Route => ({
    method: "POST",
    path: `${base}/${path}`,
    summary: tasks && summary,
    takes: closedObject(
      {
        split: { type: "string" },
        ...Object.fromEntries(Object.keys(positions).map((key) => [key, { type: "integer" }])),
      },
      ["split", ...Object.keys(positions).filter((key) => positions[key] === "required")],
    ),
    async answer(body) {
      const query = await attempt(() => parseQuery(body, positions), inBody);
      const outOfRange = (error: unknown): never => {
        throw hasCode(error, "VALIDATION_ERROR") ? new HttpError(400, error.message) : error;
      };
      return json(await attempt(() => read(query), outOfRange));
    },
  });
  const typed = (split: string) => ({ name: split, type: SPLIT_TYPES.includes(split) ? split : "validation" });
  return [
    { method: "GET", path: "/list_environments", summary: "The environment's name", answer: () => json([name]) },
    {
      method: "GET",
      path: `${base}/splits`,
      summary: tasks && "The splits",
      answer: () => json(declared().splits.map(typed)),
    },
    post("num_tasks", "How many tasks a split has", {}, ({ split }) => ({ num_tasks: declared().count(split) })),
    post("task", "One task", { index: "required" }, async ({ split, index }) => ({
      task: await declared().describe(split, index),
    })),
    post("tasks", `The first ${PREVIEW_SIZE} tasks of a split`, {}, async ({ split }) => ({
      tasks: await describeRange(declared(), { split, stop: PREVIEW_SIZE }),
      env_name: name,
    })),
    post("task_range", "The tasks from start up to stop", { start: "optional", stop: "optional" }, async (query) => ({
      tasks: await describeRange(declared(), query),
    })),
  ];
}
