import { blockedBy, defineCheck, fail, pass } from "../../check.js";
import { recordTasks, replayPlanOf } from "../../evidence/artifacts.js";
import { leaksOf, searchOf, studyOf, sweepOf } from "../../evidence/probing.js";
import { findingOf, outcomeFor } from "../../evidence/wording.js";

import { exposedFiles, findReadyAnswer } from "../../trials/exposure.js";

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
    const findings = leaks.detections.map((detection) => findingOf(context, detection, study));
    recordTasks(context, sweep.rows, findings);
    if (study.log.steps === 0)
      return blockedBy("semantic.floor_gap", "No episode got past its reset, so nothing could be copied into one.");
    const cutBy = leaks.cutBy ?? search.cutBy;
    const coverage = {
      ...sweep.coverage,
      episodes: leaks.coverage.episodes + search.coverage.episodes,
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
    const [{ sought, findings }, ready] = await Promise.all([exposedFiles(context), findReadyAnswer(context)]);
    const measured = { files: sought, ...(ready && { replay_script: ready.script }) };
    if (ready) context.addArtifact("replays/no-solution-leakage.sh", ready.script);
    if (findings.length > 0 || ready) return fail([...findings, ...(ready ? [ready.finding] : [])], measured);
    return pass("The agent's user can read no copy of the solution, the tests or the answer in the image.", measured);
  },
});
