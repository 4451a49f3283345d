import { isObject, showValue } from "../../support/json.js";
import type { TaskGroup, TaskList } from "../tasks.js";
import { orFault, WireFault } from "../wire/fault.js";

const MAX_SPLITS = 64;

/** Gives the JSON of a GET, or of a POST of `body`. Throws `WireFault` unless it is answered with 200. */
export type Ask = (path: string, body?: unknown) => Promise<unknown>;

/** The splits of a server's task API. Throws `WireFault` if it has none, or breaks its form. */
export async function readTaskApi(ask: Ask): Promise<TaskList & Required<Pick<TaskList, "listing">>> {
  async function expect<T>(path: string, body: unknown, form: string, read: (reply: unknown) => T | false): Promise<T> {
    const reply = await orFault(ask(path, body));
    if (reply instanceof WireFault) throw body ? reply.with(`${reply.message} (asked for ${showValue(body)})`) : reply;
    const value = read(reply);
    if (value === false) throw new WireFault("malformed", `${path} gave ${showValue(reply)}, not ${form}.`);
    return value;
  }
  const name = await expect(
    "/list_environments",
    undefined,
    "a list of one name",
    (reply) => Array.isArray(reply) && reply.length === 1 && typeof reply[0] === "string" && reply[0],
  );
  const base = `/${encodeURIComponent(name)}`;
  const splits = await expect(
    `${base}/splits`,
    undefined,
    `up to ${MAX_SPLITS} splits with different names`,
    (reply) => {
      const names = Array.isArray(reply) && reply.length <= MAX_SPLITS && reply.map((split): unknown => split?.name);
      const isValid =
        names && new Set(names).size === names.length && names.every((split) => typeof split === "string");
      return isValid && (reply as { name: string; type?: unknown }[]);
    },
  );
  const groups: TaskGroup[] = [];
  for (const { name: split, type } of splits) {
    const count = await expect(
      `${base}/num_tasks`,
      { split },
      '{"num_tasks": n}',
      (reply) => isObject(reply) && Number.isInteger(reply.num_tasks) && Number(reply.num_tasks),
    );
    groups.push({ name: split, type, count, at: (index) => ({ split, index }) });
  }
  return {
    kind: "splits",
    groups,
    listing: async ({ split, index }) =>
      (
        await expect(
          `${base}/task`,
          { split, index },
          '{"task": …}',
          (reply) => isObject(reply) && "task" in reply && reply,
        )
      ).task,
  };
}
