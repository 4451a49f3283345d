import { OpenEnvError } from "./errors.js";
import { PackageFault } from "./faults.js";
import { type Finding, formatFinding } from "./finding.js";
import { redactSecrets } from "./secrets.js";

const MAX_SHOWN = 20;

/** Throws one error that lists the findings, if there are any. */
export function stopOn(findings: Finding[], summary = "Nothing was pushed."): void {
  if (findings.length === 0) return;
  const shown = findings.slice(0, MAX_SHOWN);
  const rest = findings.length > shown.length ? [`and ${findings.length - shown.length} more`] : [];
  const fix = [...new Set(shown.flatMap(({ fix }) => fix ?? []))].join("\n");
  throw new OpenEnvError([summary, ...shown.map(formatFinding), ...rest].join("\n  "), { fix });
}

/** The end of a log, to follow a message. */
export const quoteLog = (log: string): string => log && `\n${log.replace(/^/gm, "  | ")}`;

/** Puts the place and the log of a failed build or start into its message, where no report is there to show them. */
export function withPlaceAndLog(error: unknown, moreFix = ""): unknown {
  if (!(error instanceof PackageFault)) return error;
  const fix = `${error.fix ?? ""} ${moreFix}`.trim();
  return new OpenEnvError(redactSecrets(formatFinding(error) + quoteLog(error.log)), { fix, cause: error });
}
