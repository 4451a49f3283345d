import { answered, ask, type Endpoint, objectIn } from "../../play/wire/endpoint.js";
import { UsageError } from "../../support/errors.js";
import { showValue } from "../../support/json.js";
import type { TaskList } from "../schedule.js";

/** The tasks of a split, from the server's task API. */
export async function tasksOfSplit(endpoint: Endpoint, split: string): Promise<TaskList> {
  const listing = await ask(endpoint, "/list_environments");
  const [name] = answered(listing) && Array.isArray(listing.json) ? listing.json : [];
  const reply =
    typeof name === "string" ? await ask(endpoint, `/${encodeURIComponent(name)}/num_tasks`, { split }) : listing;
  const { num_tasks: count, detail } = answered(reply)
    ? objectIn(reply)
    : { num_tasks: undefined, detail: reply.failure };
  if (typeof count === "number" && Number.isInteger(count) && count > 0)
    return { count, at: (index) => ({ split, index }) };
  throw new UsageError(
    `The environment lists no tasks for --split ${split}${detail ? `: ${showValue(detail, 300)}` : "."}`,
    "Name one of its splits, or leave the flag out to let the seed choose.",
  );
}
