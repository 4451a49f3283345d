import { normalize } from "node:path";
import { UnreadableFile } from "../package/files/read.js";
import { filesOf, sourceDigest } from "../package/files/tree.js";
import { isTask, type Manifest } from "../package/manifest/manifest.js";
import type { Package } from "../package/package.js";
import { readPackage } from "../package/read.js";
import { messageOf } from "../support/errors.js";
import type { Finding } from "../support/finding.js";
import { withProgress } from "../support/progress.js";
import type { Redactor } from "../support/redact.js";
import { type Check, CheckEnded, type Outcome, skip } from "./check.js";
import { reportRedactor } from "./engine/redaction.js";
import { validationOf } from "./engine/run-artifacts.js";
import { type RunOptions, startRun } from "./engine/run-context.js";
import { errorOutcome, INTERRUPTED, runChecks, type TimedOutcome } from "./engine/runner.js";
import { type Selection, selectChecks } from "./engine/selection.js";
import { choosePolicy, type Level, levelNumber, localEntries, type Policy } from "./policy.js";
import { type CheckResult, type Report, toResult, type Validation, verdictOf } from "./report.js";

export interface ValidateOptions extends RunOptions {
  /** The highest level to run. Default: `semantic`. */
  level?: Level | undefined;
  /** `v1`, `v2` or one of your own. Default: v1 at the static level, v2 above it. */
  policy?: string | Policy | undefined;
  /** Run these checks alone. One that they depend on gets a row only if it stands in their way. */
  only?: string[] | undefined;
  /** Checks of your own, which the policy must list. One with a built-in id takes that check's place. */
  checks?: Check[] | undefined;
}

type Outcomes = Map<string, TimedOutcome>;

const STARTUP = "runtime.startup";
const TASK = "Running the checks";

async function digestOrProblem(source: Pick<Package, "root">, signal?: AbortSignal): Promise<string | Finding> {
  try {
    return await sourceDigest(source.root, signal, filesOf(source));
  } catch (error) {
    if (error instanceof UnreadableFile) return error.finding;
    return {
      message: `The package's files could not be read: ${messageOf(error)}`,
      fix: "Make them readable, and run it again.",
    };
  }
}

/** Makes a row an error that leads its findings. */
function addError(outcomes: Outcomes, id: string, error: Outcome): void {
  const before = outcomes.get(id);
  const kept = before?.status === "fail" || before?.status === "error" ? before.findings : [];
  outcomes.set(id, {
    status: "error",
    findings: [...error.findings, ...kept],
    measured: before?.measured ?? {},
    seconds: before?.seconds ?? 0,
  });
}

/** A fault of the whole run has no row of its own: it goes on the start's, as in the reference. */
function addRunError(outcomes: Outcomes, message: string, fix: string): void {
  const unfinished = [...outcomes].find(([, { findings }]) => findings === INTERRUPTED.findings)?.[0];
  addError(outcomes, outcomes.has(STARTUP) ? STARTUP : (unfinished ?? "static.manifest"), errorOutcome(message, fix));
}

/** A value that was handed to the run may be any word, so the words that programs read are left alone. */
const redactOutcome = (outcome: TimedOutcome, redact: Redactor): TimedOutcome => ({
  ...outcome,
  findings: outcome.findings.map(({ code, level, ...rest }) => ({ code, level, ...redact(rest) })),
  measured: redact(outcome.measured),
});

function rowsOf(outcomes: Outcomes, { wanted }: Selection, policy: Policy, wasAsked: boolean): CheckResult[] {
  return localEntries(policy).flatMap(({ check_id: id }) => {
    const outcome = outcomes.get(id);
    const isWanted = wanted.includes(id);
    if (!outcome) return isWanted && wasAsked ? [toResult(id, skip("It does not apply to this package."), 0)] : [];
    return isWanted || outcome.status !== "pass" ? [toResult(id, outcome, outcome.seconds)] : [];
  });
}

/** The report's schema knows no Harbor execution, so a task's manifest is shown as version 1. */
function reportedManifest({ declaration, manifest }: Package): Manifest | null {
  if (declaration !== "valid") return null;
  const { execution: _, ...rest } = manifest;
  return isTask(manifest) ? { ...rest, manifest_schema_version: "1" } : manifest;
}

function levelsRun(results: CheckResult[], policy: Policy): number[] {
  const ran = new Set(results.filter(({ status }) => status !== "skip").map(({ check_id }) => check_id));
  const highest = Math.max(1, ...policy.entries.filter(({ check_id }) => ran.has(check_id)).map(({ level }) => level));
  return Array.from({ length: highest }, (_, index) => index + 1);
}

/**
 * Checks the package in a folder against a policy. Throws only if the folder is no package or the options cannot be
 * carried out; an aborted run cleans up and still gives its report.
 */
export async function validate(target: string, options: ValidateOptions = {}): Promise<Validation> {
  const level = levelNumber(options.level ?? "semantic");
  const policy = choosePolicy(options.policy, level);
  const selection = await selectChecks(policy, level, options.only ?? [], options.checks ?? []);
  const source = await readPackage(target);
  const digest = await digestOrProblem(source, options.signal);
  const refusal =
    typeof digest === "string"
      ? undefined
      : new CheckEnded(skip("The package's files could not be verified.", "Fix what static.manifest reports."));

  const { context, artifacts, cleanUp } = startRun(source, policy, options, refusal);
  const progress = options.skipBuild ? {} : options;
  let settled = 0;
  const onSettled = (): void =>
    progress.onProgress?.({ kind: "detail", task: TASK, text: `${++settled} of ${selection.wanted.length}` });
  let outcomes: Outcomes;
  let cleanup: Awaited<ReturnType<typeof cleanUp>>;
  try {
    outcomes = await withProgress(progress, TASK, () => runChecks(selection, context, onSettled));
  } finally {
    cleanup = await cleanUp();
  }

  if (options.signal?.aborted) addRunError(outcomes, "Validation was interrupted.", "Run it again.");
  else if (typeof digest !== "string")
    addError(outcomes, "static.manifest", { status: "error", findings: [digest], measured: {} });
  else if (level > 1 && !options.skipBuild && (await digestOrProblem({ root: source.root })) !== digest) {
    const fix = "Leave the folder alone during a run, and send output elsewhere or into outputs/.";
    // What was seen of the running package describes files that are gone.
    for (const { check_id: id, level: idLevel } of policy.entries) {
      if (idLevel > 1 && id !== STARTUP && outcomes.has(id))
        outcomes.set(id, {
          ...skip("The package changed during the run.", undefined, { blocked_by: STARTUP }),
          seconds: 0,
        });
    }
    addRunError(outcomes, "The package's files changed during validation, so the results may not describe them.", fix);
  }
  for (const failure of new Set(cleanup.failures))
    addRunError(outcomes, `Cleaning up failed: ${failure}`, "Run `openenv sandbox prune`.");

  const redact = reportRedactor(Object.values(options.env ?? {}));
  for (const [id, outcome] of outcomes) outcomes.set(id, redactOutcome(outcome, redact));
  const results = rowsOf(outcomes, selection, policy, Boolean(options.only?.length));
  const manifest = reportRedactor()(reportedManifest(source));
  const report: Report = {
    report_schema_version: level > 1 || manifest?.manifest_schema_version === "2" ? "2" : "1",
    target: normalize(target).replace(/(?<=[^\\/:])[\\/]+$/, ""),
    source_digest: typeof digest === "string" ? digest : "",
    signature: source.signature,
    manifest,
    policy_version: policy.policy_version,
    lane: "local",
    levels_run: levelsRun(results, policy),
    results,
    verdict: verdictOf(results, policy),
  };
  return validationOf({ report, policy, root: source.root, cleanup, artifacts, redact });
}
