import { entryOf, pointerKeys, showValue } from "../../../support/json.js";
import { plural } from "../../../support/text.js";
import { type CheckContext, declaredManifest, defineCheck, fail, type Outcome, pass, skip } from "../../check.js";
import type { Copier } from "../../leaks/copiers.js";
import { findReadableFile } from "../../leaks/readable-files.js";
import { type LeakSearch, searchForLeak } from "../../leaks/search.js";
import { DOCUMENTS, type Source } from "../../leaks/sources.js";
import { keepAsPlan } from "../../play/replay-plan.js";
import { exposedFiles, findReadyAnswer } from "../../trials/exposure.js";

function describePlace({ probe }: Source, { pointer, before, outer, inner }: Copier): string {
  const [root = ""] = pointerKeys(pointer);
  const document = entryOf(DOCUMENTS, root);
  const where = document ?? (probe ? `the result of ${showValue(probe)}` : "the reset's result");
  const path = document ? pointer.slice(root.length + 1) || "/" : pointer;
  return [`${path} of ${where}`, outer.name, before && `after ${showValue(before)}`, inner.name]
    .filter(Boolean)
    .join(", ");
}

function leaked(context: CheckContext, { cat, wins }: NonNullable<LeakSearch["leak"]>): Outcome {
  const places = cat.copiers.map(([, copier]) => describePlace(cat.source, copier));
  const answers = new Map(
    wins.map(({ copied = [], episode }) => [showValue(copied.join(", "), 60), episode.start.seed]).reverse() as [
      string,
      number,
    ][],
  );
  const examples = [...answers]
    .sort(([, a], [, b]) => a - b)
    .slice(0, 3)
    .map(([answer, seed]) => `${answer} on seed ${seed}`);
  const kept = wins[0] && keepAsPlan(context, "no-solution-leakage", wins[0].episode);
  return fail(
    {
      message: `The answer stands at ${places.join(" and at ")}. Copying it won on all of ${plural(wins.length, "seed")}: ${examples.join(", ")}.`,
      fix: "Keep the answer in the environment's state, which only the trainer sees, until the episode is done.",
      detail: kept?.detail,
    },
    { pointers: cat.copiers.map(([, { pointer }]) => pointer), wins: wins.length, ...kept?.measured },
  );
}

export const noSolutionLeakage = defineCheck({
  id: "semantic.no_solution_leakage",
  dependsOn: ["runtime.startup"],
  async run(context) {
    declaredManifest(context);
    const { leak, views, knewAnswers, isComplete } = await searchForLeak(context);
    if (leak) return leaked(context, leak);
    const readable = await findReadableFile(context);
    if (readable) {
      const { detail, measured } = keepAsPlan(context, "no-solution-leakage", readable.episode);
      const message = `the agent can read it in the image, with ${showValue(readable.episode.actions[0], 200)}`;
      return fail({ at: { file: readable.file }, message, fix: "List it in .dockerignore.", detail }, measured);
    }
    const measured = { views, complete: isComplete };
    if (views === 0)
      return skip(
        "No episode got past its reset, so there was nothing to copy from.",
        "Let the reset start an episode.",
      );
    if (!knewAnswers && context.manifest.capabilities.oracle?.form !== "injected_state") {
      const reason =
        "No likely place gives the answer away, but without an oracle that wins, the answers are not known.";
      return skip(reason, "Fix what semantic.oracle_max reports.", measured);
    }
    const notes = isComplete ? [] : [{ message: "The search was cut short, as the server was slow or broke." }];
    return pass(`Copying from one place wins nothing, in ${plural(views, "view")} of the task.`, measured, notes);
  },
  async runOnTask(context) {
    const [{ sought, findings }, ready] = await Promise.all([exposedFiles(context), findReadyAnswer(context)]);
    const measured = { files: sought, ...(ready && { replay_script: ready.script }) };
    if (ready) context.addArtifact("replays/no-solution-leakage.sh", ready.script);
    if (findings.length > 0 || ready) return fail([...findings, ...(ready ? [ready.finding] : [])], measured);
    return pass("The agent's user can read no copy of the solution, the tests or the answer in the image.", measured);
  },
});
