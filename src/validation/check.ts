import type { Manifest } from "../package/manifest/manifest.js";
import type { Package } from "../package/package.js";
import type { Endpoint } from "../play/wire/endpoint.js";
import type { BuildSettings, Provider } from "../sandbox/provider.js";
import type { Finding } from "../support/finding.js";
import type { JsonObject } from "../support/json.js";
import type { WorkOptions } from "../support/progress.js";
import type { Policy } from "./policy.js";

export type Status = "pass" | "fail" | "skip" | "error";

/** What a check saw. How much it matters is the policy's business. */
export interface Outcome {
  status: Status;
  findings: Finding[];
  measured: JsonObject;
  /** What a failure comes to once its faults are waived, where part of the check did not run. @internal */
  ifWaived?: Outcome | undefined;
  /** It failed, but the checks that depend on it can run all the same. @internal */
  isPassable?: boolean | undefined;
}

/** How much the reward checks play. @internal */
export interface Effort {
  tasks?: number | "all" | undefined;
  episodes?: number | undefined;
  /** As `Date.now()`. */
  deadline?: number | undefined;
}

/** One validation run, as its checks see it. */
export interface CheckContext extends WorkOptions {
  readonly package: Package;
  /** Assumed in part, unless `package.declaration` is `valid`. */
  readonly manifest: Manifest;
  readonly policy: Policy;
  readonly signal: AbortSignal;
  readonly skipBuild: boolean;
  /** @internal */
  readonly cleanupImages: boolean;
  /** How long a server may take to answer `/health`. @internal */
  readonly startTimeoutMs: number;
  /** Variables for the package, from `-e`. @internal */
  readonly env: Record<string, string>;
  /** @internal */
  readonly effort: Effort;
  /** Set where the target is a server that someone else runs. @internal */
  readonly server: Endpoint | undefined;
  /** The folders of stored runs. @internal */
  readonly rollouts: string[];
  /** `noCache` asks to repeat work that is remembered between runs. */
  readonly build: BuildSettings;
  /** Skips the check if there is none to be had, or under `skipBuild`. */
  provider(): Promise<Provider>;
  /** Adds a file to the artifacts bundle. Anything but text is written as JSON. A function is called for it on demand. */
  addArtifact(name: string, content: unknown): void;
  /** Runs when the run ends, however it ends. */
  defer(cleanup: () => Promise<void>): void;
}

export interface Check {
  readonly id: string;
  /** Checks that must pass first. */
  readonly dependsOn?: readonly string[];
  /** A check that does not apply has no row. */
  appliesTo?(manifest: Manifest, source: Package): boolean;
  /** Starts slow work that `run` will need, while the checks that it depends on are still running. @internal */
  prepare?(context: CheckContext): Promise<unknown>;
  run(context: CheckContext): Outcome | Promise<Outcome>;
  /** Takes the place of `run` for a Harbor task. @internal */
  runOnTask?(context: CheckContext): Outcome | Promise<Outcome>;
}

export const defineCheck = (check: Check): Check => check;

/** `seen` says what the pass rests on; `notes` are worth knowing but are no faults. */
export const pass = (seen: string, measured: JsonObject = {}, notes: Finding[] = []): Outcome => ({
  status: "pass",
  findings: [{ message: seen }, ...notes],
  measured,
});

export const fail = (findings: Finding | Finding[], measured: JsonObject = {}): Outcome => ({
  status: "fail",
  findings: [findings].flat(),
  measured,
});

/** `fix` says how to make the check run. */
export const skip = (reason: string, fix?: string, measured: JsonObject = {}): Outcome => ({
  status: "skip",
  findings: [{ message: reason, fix }],
  measured,
});

/** A skip for a cause with a code. `blockedBy` is the check whose failure stands in the way. */
export const skipFor = (cause: Finding, blockedBy?: string): Outcome => ({
  status: "skip",
  findings: [cause],
  measured: blockedBy ? { blocked_by: blockedBy } : {},
});

export const blockedBy = (id: string, message = `It needs ${id} to pass.`): Outcome =>
  skipFor({ code: "run.blocked", message, fix: `Fix what ${id} reports.` }, id);

export const passUnless = (findings: Finding[], seen: string, measured: JsonObject = {}): Outcome =>
  findings.length > 0 ? fail(findings, measured) : pass(seen, measured);

/** Fails if any finding is a fault, and passes with its warnings and notes otherwise. Each must have a level. */
export const judged = (findings: Finding[], seen: string, measured: JsonObject = {}): Outcome =>
  findings.some(({ level }) => level === "fault") ? fail(findings, measured) : pass(seen, measured, findings);

/** Ends a check with an outcome from deep inside shared code. Its faults cannot be waived: the check saw no more. */
export class CheckEnded extends Error {
  constructor(readonly outcome: Outcome) {
    super(outcome.findings[0]?.message);
  }
}

/** Evidence that several checks read: gathered on first use, once in a run. A failure is shared too. */
export function perRun<T>(gather: (context: CheckContext) => T): (context: CheckContext) => T {
  const gathered = new WeakMap<CheckContext, T>();
  return (context) => {
    if (!gathered.has(context)) gathered.set(context, gather(context));
    return gathered.get(context) as T;
  };
}

/** The manifest, for a check that would be meaningless against assumptions. Skips the check otherwise. */
export function declaredManifest({ package: { declaration }, manifest }: CheckContext): Manifest {
  if (declaration === "valid") return manifest;
  throw new CheckEnded(
    declaration === "absent"
      ? blockedBy("static.manifest", "The package has no `validation:` block to check against.")
      : blockedBy("static.manifest", "The manifest is not valid."),
  );
}
