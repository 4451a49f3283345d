import { isServed } from "../../../package/manifest/manifest.js";
import { orFault, WireFault } from "../../../play/wire/fault.js";
import { requestJson, type WireOptions } from "../../../play/wire/http.js";
import { isObject, showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { defineCheck, passUnless, skip } from "../../check.js";
import { wireOptions, withServer } from "../../evidence/server.js";

const MAX_SPLITS = 64;
const SAMPLED_TASKS = 2;
const FIX =
  "Serve the task API (/list_environments, and splits, num_tasks and task under the environment's name), or remove `task_api` and `declared_task_count`.";

/** How many tasks the server says that each split has, once it has shown the first few. */
async function countTasks(url: string, options: WireOptions): Promise<Map<string, number>> {
  async function ask<T>(
    path: string,
    body: unknown,
    expected: string,
    read: (reply: unknown) => T | false,
  ): Promise<T> {
    const reply = await orFault(requestJson(url, path, { ...options, body }));
    if (reply instanceof WireFault)
      throw new WireFault(reply.kind, body ? `${reply.message} (asked for ${showValue(body)})` : reply.message, {
        fix: FIX,
      });
    const value = read(reply);
    if (value === false)
      throw new WireFault("malformed", `${path} gave ${showValue(reply)}, not ${expected}.`, { fix: FIX });
    return value;
  }

  const name = await ask(
    "/list_environments",
    undefined,
    "a list of one name",
    (reply) => Array.isArray(reply) && reply.length === 1 && typeof reply[0] === "string" && reply[0],
  );
  const base = `/${encodeURIComponent(name)}`;
  const splits = await ask(`${base}/splits`, undefined, `up to ${MAX_SPLITS} splits with different names`, (reply) => {
    const names = Array.isArray(reply) && reply.length <= MAX_SPLITS && reply.map((split): unknown => split?.name);
    if (!names || new Set(names).size < names.length) return false;
    return names.every((split) => typeof split === "string") && names;
  });
  const counts = new Map<string, number>();
  for (const split of splits) {
    const count = await ask(
      `${base}/num_tasks`,
      { split },
      '{"num_tasks": n}',
      (reply) => isObject(reply) && Number.isInteger(reply.num_tasks) && Number(reply.num_tasks),
    );
    for (let index = 0; index < Math.min(count, SAMPLED_TASKS); index++) {
      await ask(`${base}/task`, { split, index }, '{"task": …}', (reply) => isObject(reply) && "task" in reply);
    }
    counts.set(split, count);
  }
  return counts;
}

export const taskDeclarationAccuracy = defineCheck({
  id: "runtime.task_declaration_accuracy",
  dependsOn: ["runtime.startup"],
  appliesTo: (manifest) =>
    isServed(manifest) && (manifest.capabilities.task_api || manifest.capabilities.declared_task_count !== undefined),
  async run(context) {
    const served = await withServer(context, ({ url }) => countTasks(url, wireOptions(context)));
    const measured = { task_counts: Object.fromEntries(served) };
    const { declared_task_count: written } = context.manifest.capabilities;
    if (!written)
      return skip(
        "The package declares a task API but no counts to hold it to.",
        `Add \`declared_task_count: ${showValue(measured.task_counts, 400)}\`.`,
        measured,
      );

    const declared = new Map(Object.entries(written));
    const describe = (count: number | undefined): string =>
      count === undefined ? "no such split" : plural(count, "task");
    const problems = [...new Set([...declared.keys(), ...served.keys()])]
      .filter((split) => declared.get(split) !== served.get(split))
      .map((split) => ({
        at: context.package.placeOf(`capabilities.declared_task_count.${split}`),
        message: `for ${showValue(split)}, the manifest declares ${describe(declared.get(split))}, and the server has ${describe(served.get(split))}`,
        fix: "Make `declared_task_count` name every split, with its exact count.",
      }));
    return passUnless(
      problems,
      `The server has the declared number of tasks in ${plural(served.size, "split")}.`,
      measured,
    );
  },
});
