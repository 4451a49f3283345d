import type { Manifest } from "../../../package/manifest/manifest.js";
import { isServed } from "../../../package/manifest/manifest.js";
import { readTaskApi } from "../../../play/target/task-api.js";
import { orFault, WireFault } from "../../../play/wire/fault.js";
import type { Finding } from "../../../support/finding.js";
import { showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import type { CheckContext } from "../../check.js";
import { defineCheck, skip } from "../../check.js";
import { recordTasks } from "../../evidence/artifacts.js";
import { outcomeFor } from "../../evidence/probe-outcome.js";
import { repeatsOf, studyOf, sweepOf } from "../../evidence/probing.js";
import { sharedTarget } from "../../evidence/server.js";
import { findingOf } from "../../evidence/wording.js";

const SAMPLED_TASKS = 2;
const FIX =
  "Serve the task API (/list_environments, and splits, num_tasks and task under the environment's name), or remove `task_api` and `declared_task_count`.";

/** How many tasks the server says that each split has, once it has shown the first few. */
async function countTasks(context: CheckContext): Promise<Map<string, number>> {
  const count = async (): Promise<Map<string, number>> => {
    const { groups, listing } = await readTaskApi((path, body) => sharedTarget(context).ask(path, body));
    for (const group of groups)
      for (let index = 0; index < Math.min(group.count, SAMPLED_TASKS); index++) await listing(group.at(index));
    return new Map(groups.map(({ name, count }) => [name, count]));
  };
  const counts = await orFault(count());
  if (counts instanceof WireFault) throw counts.with(counts.message, { fix: FIX });
  return counts;
}

function miscounts(context: CheckContext, served: Map<string, number>, written: Record<string, number>): Finding[] {
  const declared = new Map(Object.entries(written));
  const describe = (count: number | undefined): string =>
    count === undefined ? "no such split" : plural(count, "task");
  return [...new Set([...declared.keys(), ...served.keys()])]
    .filter((split) => declared.get(split) !== served.get(split))
    .map((split) => ({
      code: "tasks.miscounted",
      level: "fault",
      at: context.package.placeOf(`capabilities.declared_task_count.${split}`),
      message: `for ${showValue(split)}, the manifest declares ${describe(declared.get(split))}, and the server has ${describe(served.get(split))}`,
      fix: "Make `declared_task_count` name every split, with its exact count.",
    }));
}

const declaresTasks = ({ capabilities }: Manifest): boolean =>
  capabilities.task_api || capabilities.declared_task_count !== undefined;

/** A package with no block may have a data set all the same. */
export const comparesSplits = (
  manifest: Manifest,
  { declaration }: Pick<CheckContext["package"], "declaration">,
): boolean => isServed(manifest) && (declaresTasks(manifest) || declaration === "absent");

export const taskDeclarationAccuracy = defineCheck({
  id: "runtime.task_declaration_accuracy",
  dependsOn: ["runtime.startup"],
  appliesTo: comparesSplits,
  async run(context) {
    const { declared_task_count: written } = context.manifest.capabilities;
    const served = declaresTasks(context.manifest) ? await countTasks(context) : undefined;
    const [study, sweep] = await Promise.all([studyOf(context), sweepOf(context)]);
    const repeats = await repeatsOf(context);
    const findings = [
      ...(served && written ? miscounts(context, served, written) : []),
      ...repeats.detections.map((detection) => findingOf(context, detection, study)),
    ];
    recordTasks(context, sweep, findings);
    const measured = served ? { task_counts: Object.fromEntries(served) } : {};
    const seen = served
      ? `The server has the declared number of tasks in ${plural(served.size, "split")}, and no task is in two.`
      : study.tasks.kind === "splits"
        ? "No task is in two splits."
        : "The server has no splits, and declares none.";
    const coverage = {
      ...sweep.coverage,
      tasks_played: Math.max(sweep.coverage.tasks_played, repeats.coverage.tasks_played),
    };
    const outcome = outcomeFor(findings, { cutBy: sweep.cutBy, coverage }, seen, measured);
    if (outcome.status !== "pass" || !served || written) return outcome;
    const skipped = skip(
      "The package declares a task API but no task counts to check.",
      `Add \`declared_task_count: ${showValue(measured.task_counts, 400)}\`.`,
      outcome.measured,
    );
    return { ...skipped, findings: [...skipped.findings, ...findings] };
  },
});
