import { relative, sep } from "node:path";
import { isInside } from "../../package/files/read.js";
import type { OpenEnvError } from "../../support/errors.js";
import type { Finding } from "../../support/finding.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Status } from "../check.js";
import { LEVELS } from "../policy.js";
import { findingsOf, isBlocking, levelOf, type Report, type Validation, type Verdict } from "../report.js";

export interface Row {
  id: string;
  status: Status;
  /** Whether this row alone makes the verdict `fail`. */
  blocking: boolean;
  seconds: number;
  findings: Finding[];
  measured: JsonObject;
}

/** One target as every output format sees it: a package, a running server, or something that was refused. */
export interface Assessment {
  target: string;
  /** What kind of thing it is, such as `signature: openenv.yaml`. */
  kind: string;
  /** Lines about the run, such as where the port came from. */
  facts: string[];
  /** The package's folder, and the file that stands for it where a finding names none. */
  source?: { root: string; file: string };
  rows: Row[];
  /** The policy's checks that were not asked for. */
  leftOut?: string[] | undefined;
  /** It could not be validated at all, and its one row says why. */
  isRefused?: boolean;
  verdict: Verdict;
  readonly artifacts: ReadonlyMap<string, unknown>;
  /** What `--json` prints. */
  document: unknown;
}

const LOCATED = { dockerfile: "image from", port: "port" };

function origins({ results }: Report): string[] {
  return Object.entries(LOCATED).flatMap(([key, label]) => {
    const found = results.map(({ measured }) => measured[key]).find((value) => isObject(value) && "origin" in value);
    return isObject(found) ? `${label} ${found.value}: ${found.origin}` : [];
  });
}

export function assessPackage(validation: Validation): Assessment {
  const { report, policy, root, leftOut } = validation;
  const levels = report.levels_run.map((level) => LEVELS[level - 1]).join(", ");
  return {
    target: report.target,
    kind: `signature: ${report.signature}`,
    facts: [`policy ${report.policy_version} · levels run: ${levels}`, ...origins(report)],
    source: { root, file: report.signature },
    rows: report.results.map((result) => {
      const { findings: _, area: __, ...measured } = result.measured;
      return {
        id: result.check_id,
        status: result.status,
        blocking: isBlocking(result, policy),
        seconds: result.duration_s,
        findings: findingsOf(result),
        measured,
      };
    }),
    leftOut,
    verdict: report.verdict,
    // They are redacted on first use, which most runs never pay for.
    get artifacts() {
      return validation.artifacts;
    },
    document: report,
  };
}

/** One target among several that could not be validated at all. */
export function assessRefusal(given: string, { message, fix, exitCode }: OpenEnvError): Assessment {
  // An address may hold a password, or a key in its query.
  const target = given.includes("://") ? given.replace(/(?<=:\/\/).*@/s, "").replace(/[?#].*/s, "") : given;
  return {
    target,
    kind: "not validated",
    facts: [],
    rows: [
      {
        id: "target",
        status: "error",
        blocking: true,
        seconds: 0,
        findings: [{ code: "run.not_validated", message, fix }],
        measured: {},
      },
    ],
    isRefused: true,
    verdict: "fail",
    artifacts: new Map(),
    document: { target, verdict: "fail", error: { message, remediation: fix ?? null, exit_code: exitCode } },
  };
}

/** The path of a package's file, with `/`: from `base` if it lies below that, and absolute otherwise. */
export function pathFrom(base: string, { source }: Assessment, file: string): string {
  if (!source) return file;
  const folder = isInside(base, source.root) ? relative(base, source.root) : source.root;
  return folder ? `${folder.replaceAll(sep, "/")}/${file}` : file;
}

export const isFault = ({ status }: Row): boolean => status === "fail" || status === "error";

/** What a reader is told that a finding is: its level, but for errors and waived findings. */
export type Kind = "error" | "fault" | "warning" | "waived" | "note";

export function kindOf({ status }: Row, finding: Finding): Kind {
  if (finding.waived !== undefined) return "waived";
  const level = levelOf(finding, status);
  return level === "fault" && status === "error" ? "error" : level;
}

export const findingsOfKind = (row: Row, ...kinds: Kind[]): Finding[] =>
  row.findings.filter((finding) => kinds.includes(kindOf(row, finding)));

/** A finding's own code. The check's id, which stands in for one, tells a reader nothing new. */
export const ownCode = ({ id }: Row, { code }: Finding): string | undefined => (code === id ? undefined : code);

export function overallVerdict(assessments: Assessment[]): Verdict {
  const verdicts = new Set(assessments.map(({ verdict }) => verdict));
  return verdicts.has("fail") ? "fail" : verdicts.has("warn") ? "warn" : "pass";
}
