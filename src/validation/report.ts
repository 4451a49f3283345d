import type { Manifest, Signature } from "../package/manifest/manifest.js";
import type { FindingLevel } from "../support/finding.js";
import { type Finding, formatFinding } from "../support/finding.js";
import type { JsonObject } from "../support/json.js";
import type { Outcome, Status } from "./check.js";
import { type Policy, severityOf } from "./policy.js";

export type Verdict = "pass" | "warn" | "fail";

export interface CheckResult {
  check_id: string;
  status: Status;
  /** `findings` holds `evidence` in parts, each with its code and level. */
  measured: JsonObject & { findings?: Finding[] };
  evidence: string[];
  remediation: string | null;
  duration_s: number;
}

/** The JSON report, as `schemas/report-v2.schema.json` describes it. */
export interface Report {
  report_schema_version: "1" | "2";
  target: string;
  source_digest: string;
  signature: Signature;
  manifest: Manifest | null;
  policy_version: string;
  lane: "local";
  levels_run: number[];
  results: CheckResult[];
  verdict: Verdict;
}

/** A finished run: the report, and what the other output formats draw on. */
export interface Validation {
  report: Report;
  policy: Policy;
  /** The package's folder. */
  root: string;
  /** The files of the artifacts bundle by name, redacted: text, or data to write as JSON. */
  artifacts: ReadonlyMap<string, unknown>;
}

/** An episode as the `transcripts/*.json` artifacts hold it. */
export interface Transcript {
  /** Who played, such as `plan`, `oracle` or `canary wrong-sum.json`. */
  player: string;
  seed: number;
  /** The reset comes first, and has no action. */
  turns: { action?: unknown; observation: unknown; reward: unknown; done: unknown }[];
}

/** The `scores.json` artifact: what each player earned, one score per episode. */
export interface ScoreSheet {
  range: [number, number];
  players: { name: string; role: "floor" | "canary" | "oracle"; scores: number[] }[];
}

const MAX_FINDINGS = 50;

export function toResult(checkId: string, { status, findings, measured }: Outcome, seconds: number): CheckResult {
  const kept = findings.slice(0, MAX_FINDINGS);
  if (findings.length > kept.length)
    kept.push({ level: "note", message: `${findings.length - kept.length} more findings are left out.` });
  const usual: FindingLevel = status === "fail" || status === "error" ? "fault" : "note";
  const shown = kept.map(({ code = checkId, level = usual, ...rest }) => ({ code, level, ...rest }));
  const fixes = new Set(shown.flatMap(({ fix }) => fix ?? []));
  return {
    check_id: checkId,
    status,
    measured: { ...measured, findings: shown },
    evidence: shown.flatMap((finding) => [formatFinding(finding), ...(finding.detail ? [finding.detail] : [])]),
    remediation: [...fixes].join("\n") || null,
    duration_s: Math.round(seconds * 1000) / 1000,
  };
}

export const findingsOf = ({ measured, evidence }: CheckResult): Finding[] =>
  measured.findings ?? evidence.map((message) => ({ message }));

/** Whether this result alone makes the verdict `fail`. */
export const isBlocking = ({ check_id, status }: CheckResult, policy: Policy): boolean =>
  status === "error" || (status === "fail" && severityOf(policy, check_id) === "fail");

export function verdictOf(results: CheckResult[], policy: Policy): Verdict {
  if (results.some((result) => isBlocking(result, policy))) return "fail";
  return results.every(({ status }) => status === "pass") ? "pass" : "warn";
}
