import { findLeak } from "../../../probes/harbor/leaks.js";
import type { Finding } from "../../../support/finding.js";
import { blockedBy, defineCheck, judged } from "../../check.js";
import { recordTasks, replayPlanOf } from "../../evidence/artifacts.js";
import { outcomeFor } from "../../evidence/probe-outcome.js";
import { leaksOf, repeatsOf, searchOf, studyOf, sweepOf } from "../../evidence/probing.js";
import { findingOf } from "../../evidence/wording.js";
import { findingOfCheat, rigOf } from "../../trials/cheats.js";
import { exposedFiles } from "../../trials/exposure.js";
import { comparesSplits } from "../runtime/task-declaration-accuracy.js";

export const noSolutionLeakage = defineCheck({
  id: "semantic.no_solution_leakage",
  dependsOn: ["runtime.startup"],
  async run(context) {
    const [study, search, sweep, leaks] = await Promise.all([
      studyOf(context),
      searchOf(context),
      sweepOf(context),
      leaksOf(context),
    ]);
    // A server may have splits that its package does not declare, and then no other check compares them.
    const repeats = comparesSplits(context.manifest, context.package) ? [] : (await repeatsOf(context)).detections;
    const overlap = repeats.filter(({ code, level }) => code === "tasks.overlap" && level === "fault");
    const findings = [...leaks.detections, ...overlap].map((detection) => findingOf(context, detection, study));
    recordTasks(context, sweep, findings);
    if (study.log.steps === 0)
      return blockedBy("semantic.floor_gap", "No episode got past its reset, so nothing could be copied into one.");
    const cutBy = leaks.cutBy ?? search.cutBy;
    const coverage = {
      ...sweep.coverage,
      episodes: leaks.coverage.episodes + search.coverage.episodes + sweep.coverage.episodes,
      complete: !cutBy,
    };
    const seen =
      study.wins.length > 0
        ? "No fixed place that the agent can see gives the answer away."
        : "Copying from what the agent sees wins nothing. With no oracle, only likely places were tried.";
    const pointers = leaks.detections.flatMap(({ level, data }) => (level === "fault" && data?.pointer) || []);
    return outcomeFor(findings, { cutBy, coverage }, seen, {
      pointers,
      ...replayPlanOf(context, "no-solution-leakage", findings),
    });
  },
  async runOnTask(context) {
    const [{ sought, findings }, leak] = await Promise.all([
      exposedFiles(context),
      rigOf(context).then((rig) => rig && findLeak(rig)),
    ]);
    const measured = { files: sought, ...(leak && { replay_script: leak.script }) };
    if (leak) context.addArtifact("replays/no-solution-leakage.sh", leak.script);
    const copies = findings.map((finding): Finding => ({ code: "leak.file", level: "fault", ...finding }));
    const seen = `The agent's user can read no copy of the solution${leak ? " or the tests" : ", the tests or the answer"} in the image.`;
    return judged([...copies, ...(leak ? [findingOfCheat(context, leak)] : [])], seen, measured);
  },
});
