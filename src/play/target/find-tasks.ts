import type { Package } from "../../package/package.js";
import type { JsonObject } from "../../support/json.js";
import { listOf, tableAt } from "../../support/json.js";
import { alternativesOf } from "../actions/schema.js";
import { withoutIds } from "../noise.js";
import { SESSION_KEY } from "../session/http-api.js";
import type { TaskList } from "../tasks.js";
import { listedTasks, SEEDED_TASKS, totalOf } from "../tasks.js";
import { orFault, WireFault } from "../wire/fault.js";
import type { ServedTarget } from "./served.js";
import type { Target } from "./target.js";
import { readTaskApi } from "./task-api.js";

const MAX_NAMES = 24;
/** What servers call the reset option that picks a task. A name counts only once it has been seen to do so. */
const USUAL_OPTIONS = ["task_id", "task", "task_name", "difficulty", "task_mode", "level", "scenario"];

interface Names {
  values: unknown[];
  foundIn: string;
  /** What the same list says of each. */
  entries?: unknown[];
}

/** Each way to name the tasks of a list: its plain items, its keys, or one field of its entries. */
function namesIn(list: unknown, foundIn: string): Names[] {
  const entries = (Array.isArray(list) ? list : Object.values(tableAt(list))).slice(0, MAX_NAMES);
  const columns = Object.keys(tableAt(entries[0])).map((key) => entries.map((entry) => tableAt(entry)[key]));
  const isName = (value: unknown): boolean =>
    Number.isInteger(value) || (typeof value === "string" && /^\S{1,80}$/.test(value));
  const positions = entries.map((_, index) => index + 1);
  return [
    Array.isArray(list) ? entries : Object.keys(tableAt(list)).slice(0, MAX_NAMES),
    ...columns.slice(0, 8),
    positions,
  ]
    .filter((values) => values.length > 1 && values.every(isName) && new Set(values).size === values.length)
    .map((values) => ({ values, foundIn, entries }));
}

/** How many different first observations these options give; 0 if one is refused, or they do not repeat. */
async function distinctStarts(target: Target, tasks: JsonObject[]): Promise<number> {
  const look = async (options: JsonObject): Promise<string | undefined> => {
    const reply = await orFault(target.withSession((session) => session.reset({ seed: 1, ...options })));
    return reply instanceof WireFault ? undefined : withoutIds(JSON.stringify(reply.data.observation ?? null));
  };
  const seen: (string | undefined)[] = [];
  for (const options of tasks) {
    seen.push(await look(options));
    if (seen.at(-1) === undefined) return 0;
  }
  if (new Set(seen).size < 2) return 1;
  // A server that draws its tasks at random differs anyway, so there it must show the name that it was given.
  const repeats = async (): Promise<boolean> => {
    for (const index of [1, 1, 0, 0, 1]) if ((await look(tasks[index] ?? {})) !== seen[index]) return false;
    return true;
  };
  const showsNames = tasks.every((options, index) => {
    const name = JSON.stringify(Object.values(options)[0]);
    return name.startsWith('"') && seen[index]?.includes(name);
  });
  return showsNames || (await repeats()) ? new Set(seen).size : 0;
}

/** Reset options that pick tasks, from the lists that a package and its server publish. */
async function guessTasks(target: ServedTarget, pkg: Package | undefined): Promise<TaskList | undefined> {
  const { http } = await target.describe();
  const served = await orFault(target.ask("/tasks"));
  const described = Object.entries({ ...http?.reset.query, ...http?.reset.body }).filter(
    ([key]) => key !== "seed" && !SESSION_KEY.test(key),
  );
  const lists = [
    ...(served instanceof WireFault ? [] : namesIn(tableAt(served).tasks ?? served, "GET /tasks")),
    ...namesIn(pkg?.document?.tasks, "openenv.yaml"),
  ];
  const candidates = [
    ...described.flatMap(([key, schema]) =>
      namesIn(
        alternativesOf(schema).flatMap((shape) => listOf(shape.enum)),
        "/openapi.json",
      )
        .slice(0, 1)
        .map((names) => ({ key, ...names })),
    ),
    ...lists.flatMap((names) =>
      [...new Set([...described.map(([key]) => key), ...USUAL_OPTIONS])].map((key) => ({ key, ...names })),
    ),
  ];
  let best: { count: number; list?: TaskList } = { count: 1 };
  for (const { key, values, foundIn, entries } of candidates) {
    const tasks = values.map((value) => ({ [key]: value }));
    const count = await distinctStarts(target, tasks);
    const listing = async (options: JsonObject): Promise<unknown> => entries?.[values.indexOf(options[key])];
    if (count > best.count)
      best = {
        count,
        list: { ...listedTasks("options", tasks, foundIn), ...(foundIn === "GET /tasks" && { listing }) },
      };
    if (count === values.length) break;
  }
  return best.list;
}

/** The tasks that a package declares, or else those that its server is seen to have. */
export async function findTasks(target: ServedTarget, pkg: Package | undefined): Promise<TaskList> {
  if (pkg?.options.tasks) return listedTasks("options", pkg.options.tasks);
  const splits = await orFault(readTaskApi((path, body) => target.ask(path, body)));
  if (!(splits instanceof WireFault) && totalOf(splits)) {
    // A server may list tasks that its reset cannot be asked for.
    const sample = splits.groups.flatMap((group) => [0, 1, 2].filter((index) => index < group.count).map(group.at));
    const count = await distinctStarts(target, sample);
    if (count > 1 || (await distinctStarts(target, [{ seed: 1 }, { seed: 2 }, { seed: 3 }])) <= count) return splits;
  }
  return (await guessTasks(target, pkg)) ?? SEEDED_TASKS;
}
