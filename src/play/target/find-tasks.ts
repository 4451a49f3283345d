import type { Package } from "../../package/package.js";
import type { JsonObject } from "../../support/json.js";
import { withoutIds } from "../noise.js";
import type { TaskList } from "../tasks.js";
import { listedTasks, SEEDED_TASKS, totalOf } from "../tasks.js";
import { orFault, WireFault } from "../wire/fault.js";
import type { ServedTarget } from "./served.js";
import type { Target } from "./target.js";
import { readTaskApi } from "./task-api.js";
import { taskOptions } from "./task-options.js";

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

/** Whether seeds alone bring up more than one of these tasks, going by their names. */
async function showsSeveral(target: Target, names: unknown[]): Promise<boolean> {
  let shown = "";
  for (let seed = 0; seed < 4 * names.length; seed++) {
    const reply = await orFault(target.withSession((session) => session.reset({ seed })));
    shown += reply instanceof WireFault ? "" : JSON.stringify(reply.data);
    if (names.filter((name) => shown.includes(JSON.stringify(name))).length > 1) return true;
  }
  return false;
}

/** Reset options that pick tasks, from the lists that a package and its server publish. */
async function guessTasks(target: ServedTarget, pkg: Package | undefined): Promise<TaskList | undefined> {
  const { http } = await target.describe();
  const served = await orFault(target.ask("/tasks"));
  const candidates = taskOptions(http, served instanceof WireFault ? undefined : served, pkg);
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
  const [named] = candidates;
  if (best.list || !named || (await showsSeveral(target, named.values))) return best.list;
  return { ...SEEDED_TASKS, unreached: { names: named.values, foundIn: named.foundIn } };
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
