import type { Package } from "../../package/package.js";
import { listOf, tableAt } from "../../support/json.js";
import { alternativesOf } from "../actions/schema.js";
import type { HttpApi } from "../session/http-api.js";
import { inputsOf, SESSION_KEY } from "../session/http-api.js";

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

/** The reset options that may pick tasks, each with its values, the likeliest first. `served` is the reply to `GET /tasks`. */
export function taskOptions(
  http: HttpApi | undefined,
  served: unknown,
  pkg: Package | undefined,
): (Names & { key: string })[] {
  const described = Object.entries(http ? inputsOf(http.reset) : {}).filter(
    ([key]) => key !== "seed" && !SESSION_KEY.test(key),
  );
  const lists = [
    ...namesIn(tableAt(served).tasks ?? served, "GET /tasks"),
    ...namesIn(pkg?.document?.tasks, "openenv.yaml"),
  ];
  return [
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
}
