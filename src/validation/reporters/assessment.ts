import { relative, sep } from "node:path";
import { isInside } from "../../package/files/read.js";
import type { OpenEnvError } from "../../support/errors.js";
import type { Finding } from "../../support/finding.js";
import { isObject, type JsonObject } from "../../support/json.js";
import type { Status } from "../check.js";
import { LEVELS } from "../policy.js";
import { findingsOf, isBlocking, type Report, type Validation, type Verdict } from "../report.js";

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

/** A message that goes on from its file's name, such as "is not a regular file", has to stand without it. */
function withSubject(finding: Finding): Finding {
  const { at, message } = finding;
  const goesOn = at && /^(is|has|holds|leads|does|must|cannot|could|names|needs|uses|was) /.test(message);
  return goesOn ? { ...finding, message: `${at.file} ${message}` } : finding;
}

export function assessPackage(validation: Validation): Assessment {
  const { report, policy, root } = validation;
  const levels = report.levels_run.map((level) => LEVELS[level - 1]).join(", ");
  return {
    target: report.target,
    kind: `signature: ${report.signature}`,
    facts: [`policy ${report.policy_version} · levels run: ${levels}`, ...origins(report)],
    source: { root, file: report.signature },
    rows: report.results.map((result) => {
      const { findings: _, ...measured } = result.measured;
      return {
        id: result.check_id,
        status: result.status,
        blocking: isBlocking(result, policy),
        seconds: result.duration_s,
        findings: findingsOf(result).map(withSubject),
        measured,
      };
    }),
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
    rows: [{ id: "target", status: "error", blocking: true, seconds: 0, findings: [{ message, fix }], measured: {} }],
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

export function overallVerdict(assessments: Assessment[]): Verdict {
  const verdicts = new Set(assessments.map(({ verdict }) => verdict));
  return verdicts.has("fail") ? "fail" : verdicts.has("warn") ? "warn" : "pass";
}
