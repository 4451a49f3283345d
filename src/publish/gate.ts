import { stopOn } from "../support/fault-text.js";
import { formatFinding } from "../support/finding.js";
import type { Outcome } from "../validation/check.js";
import { reportRedactor } from "../validation/engine/redaction.js";
import { type RunOptions, startRun } from "../validation/engine/run-context.js";
import { runChecks } from "../validation/engine/runner.js";
import { selectChecks } from "../validation/engine/selection.js";
import { levelNumber, loadPolicy } from "../validation/policy.js";
import { type CheckResult, findingsOf, isBlocking, toResult, type Validation } from "../validation/report.js";
import type { ValidateOptions } from "../validation/validate.js";
import type { Release } from "./release.js";

const MAX_WARNINGS_PER_CHECK = 3;

const isFailure = ({ status }: Pick<Outcome, "status">): boolean => status === "fail" || status === "error";

const labelledFindings = (result: CheckResult): Outcome["findings"] =>
  findingsOf(result).map((finding) => ({ ...finding, message: `${finding.message} [${result.check_id}]` }));

function warnOfFailures({ warn }: Release, results: CheckResult[]): void {
  for (const result of results.filter(isFailure)) {
    for (const finding of labelledFindings(result).slice(0, MAX_WARNINGS_PER_CHECK)) warn(formatFinding(finding));
  }
}

/** Warns of what the static checks find without a build. Unlike `validate`, it does not hash files that stay home. */
export async function warnOfStaticFailures(release: Release, { build, signal }: RunOptions): Promise<void> {
  const policy = loadPolicy("v1");
  const selection = await selectChecks(policy, levelNumber("static"));
  const { context, cleanUp } = startRun(release.source, policy, { skipBuild: true, build, signal });
  const outcomes = await runChecks(selection, context, () => {}).finally(cleanUp);
  signal?.throwIfAborted();
  warnOfFailures(
    release,
    [...outcomes].map(([id, outcome]) => toResult(id, reportRedactor()(outcome), 0)),
  );
}

/** Validates a release and warns of what fails. As a gate, a failing verdict stops the push. */
export async function validateRelease(
  release: Release,
  options: ValidateOptions,
  isGate: boolean,
): Promise<Validation> {
  const { validate } = await import("../validation/validate.js");
  const validation = await validate(release.source.root, options);
  options.signal?.throwIfAborted();
  const { results } = validation.report;
  const blocking = results.filter((result) => isGate && isBlocking(result, validation.policy));
  stopOn(blocking.flatMap(labelledFindings), "Validation failed, so nothing was pushed.");
  warnOfFailures(release, results);
  const skipped = results.filter(({ status }) => status === "skip").map(({ check_id }) => check_id);
  if (skipped.length > 0) release.warn(`Validation skipped ${skipped.join(", ")}. \`openenv validate\` says why.`);
  return validation;
}
