import { readDockerfile } from "../../../package/dockerfile/dockerfile.js";
import { someOf } from "../../../support/text.js";
import { type CheckContext, defineCheck, fail, pass, skip } from "../../check.js";
import { auditBuild } from "../../pinning/audit.js";
import { judgeImage } from "../../pinning/base-images.js";
import { Ledger } from "../../pinning/ledger.js";

async function ledgerOf({ package: source, build }: CheckContext): Promise<Ledger> {
  const dockerfile = readDockerfile(source, build.buildArgs);
  if (dockerfile) return auditBuild(source, dockerfile);
  const ledger = new Ledger();
  if (source.imageSource.kind === "prebuilt") judgeImage(ledger, source.imageSource.reference, source.imageSource.at);
  return ledger;
}

export const dependencyPinning = defineCheck({
  id: "static.dependency_pinning",
  async run(context) {
    const { imageSource } = context.package;
    if (imageSource.kind === "missing")
      return skip("The package has no Dockerfile to follow.", imageSource.finding.fix);
    const { faults, doubts, notes, pins } = await ledgerOf(context);
    const measured = { pinned: [...pins].slice(0, 100), unpinned: faults.length };
    if (faults.length > 0) return fail(faults, measured);
    if (doubts.length > 0) return { status: "skip", findings: doubts, measured };
    const seen =
      pins.size > 0 ? `The build is pinned by ${someOf([...pins])}.` : "The build takes nothing from outside.";
    return pass(seen, measured, notes);
  },
});
