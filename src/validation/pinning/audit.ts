import { builtStages } from "../../package/dockerfile/copy-sources.js";
import type { Dockerfile } from "../../package/dockerfile/dockerfile.js";
import { viewContext } from "../../package/files/context-view.js";
import { contextOf } from "../../package/files/package-files.js";
import { UnreadableFile } from "../../package/files/read.js";
import type { Package } from "../../package/package.js";
import { judgeImage, outsideImages } from "./base-images.js";
import { judgeAdd, judgeDownload } from "./downloads.js";
import { Ledger } from "./ledger.js";
import { NodeInstalls } from "./node-installs.js";
import { judgeOtherInstall } from "./other-installs.js";
import { PythonInstalls } from "./python-installs.js";
import { contextFiles } from "./stage-files.js";
import { buildSteps, type Step } from "./steps.js";

/** Follows a Dockerfile, without running it, and enters all that the build takes from outside. */
export async function auditBuild(source: Package, dockerfile: Dockerfile): Promise<Ledger> {
  const ledger = new Ledger();
  for (const { reference, at } of outsideImages(dockerfile)) judgeImage(ledger, reference, at);
  for (const instruction of builtStages(dockerfile).flatMap((stage) => stage.instructions)) {
    if (instruction.keyword === "ADD") judgeAdd(ledger, instruction);
  }
  const context = viewContext(source);
  const built = contextOf(source);
  const steps = context && built ? buildSteps(dockerfile, contextFiles(source.root, context, built)) : [];
  const python = new PythonInstalls(ledger);
  const node = new NodeInstalls(ledger);
  for (const [index, step] of steps.entries()) {
    const later = (): Step[] => steps.slice(index + 1).filter(({ stage }) => stage === step.stage);
    try {
      await python.judge(step);
      await node.judge(step);
      await judgeOtherInstall(ledger, step);
      judgeDownload(ledger, step, later);
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      ledger.fault({ fix: "Fix the file.", ...error.finding, at: error.finding.at ?? step.placeOf() });
    }
  }
  return ledger;
}
