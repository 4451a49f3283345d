import type { Waiver } from "../../package/manifest/options.js";
import type { Finding, Place } from "../../support/finding.js";
import { listOf } from "../../support/json.js";
import { closestWord } from "../../support/spelling.js";
import { plural, someOf } from "../../support/text.js";
import { fitsWildcard } from "../../support/wildcard.js";
import { type Outcome, pass } from "../check.js";
import { documentationOfCode, documentedCodes } from "../documentation.js";
import { levelOf } from "../report.js";

const tasksOf = ({ data }: Finding): string[] => listOf(data?.tasks).map(String);

/** A check's id stands for all of its codes. */
const hasCode = ({ code }: Waiver, checkId: string, finding: Finding): boolean =>
  code === finding.code || code === checkId;

const coversFile = ({ where }: Waiver, { at }: Finding): boolean =>
  where === undefined || (at !== undefined && fitsWildcard(where.replaceAll("\\", "/").replace(/^\.\//, ""), at.file));

const coversTask = ({ where }: Waiver, task: string): boolean => where === undefined || fitsWildcard(where, task);

/** The waivers that match any part of a finding, and the tasks that none of them covers. */
function coverOf(waivers: Waiver[], checkId: string, finding: Finding): { matching: Waiver[]; open: string[] } {
  const tasks = tasksOf(finding);
  const matching = waivers.filter(
    (waiver) =>
      hasCode(waiver, checkId, finding) &&
      (coversFile(waiver, finding) || tasks.some((task) => coversTask(waiver, task))),
  );
  if (matching.some((waiver) => coversFile(waiver, finding))) return { matching, open: [] };
  return { matching, open: tasks.filter((task) => !matching.some((waiver) => coversTask(waiver, task))) };
}

/** Turns the faults and warnings that waivers cover into notes. A failure with no fault left stops failing. */
export function waive(checkId: string, outcome: Outcome, waivers: Waiver[]): Outcome {
  const { status, measured, ifWaived } = outcome;
  if (waivers.length === 0 || status === "error") return outcome;
  const findings = outcome.findings.map((finding): Finding => {
    const level = levelOf(finding, status);
    const { matching, open } = coverOf(level === "note" ? [] : waivers, checkId, finding);
    if (matching.length === 0 || open.length > 0) return { ...finding, level };
    return { ...finding, level: "note", waived: [...new Set(matching.map(({ reason }) => reason))].join(" ") };
  });
  const count = findings.filter(({ waived }) => waived !== undefined).length;
  if (count === 0) return outcome;
  if (status !== "fail" || findings.some(({ level }) => level === "fault")) return { status, findings, measured };
  if (!ifWaived) return pass(`It passes with ${plural(count, "finding")} waived.`, measured, findings);
  return {
    ...ifWaived,
    findings: [...ifWaived.findings, ...findings],
    measured: { ...measured, ...ifWaived.measured },
  };
}

type Complaint = Pick<Finding, "message" | "fix"> & { checkId?: string | undefined };

function complaintAbout(waiver: Waiver, waivers: Waiver[], outcomes: Map<string, Outcome>): Complaint | undefined {
  const { code, where } = waiver;
  const subject = `the waiver of ${code}${where === undefined ? "" : ` for ${where}`}`;
  const matched = [...outcomes].flatMap(([checkId, { status, findings }]) =>
    findings
      .filter((finding) => finding.waived !== undefined || levelOf(finding, status) !== "note")
      .filter((finding) => coverOf([waiver], checkId, finding).matching.length > 0)
      .map((finding) => ({ checkId, finding })),
  );
  if (matched.some(({ finding }) => finding.waived !== undefined)) return undefined;
  if (matched[0]) {
    const { checkId, finding } = matched[0];
    const { open } = coverOf(waivers, checkId, finding);
    return open.length > 0
      ? { checkId, message: `${subject} does not cover ${someOf(open)}`, fix: "Fix those tasks, or waive them too." }
      : { checkId, message: `${subject} has no effect, since that fault ends its check`, fix: "Fix the fault." };
  }
  const known = documentedCodes().flatMap((documented) => [documented.code, documented.check ?? documented.code]);
  if (!known.includes(code) && !outcomes.has(code)) {
    const meant = closestWord(code, known);
    const fix = meant ? `Did you mean ${meant}?` : "Copy the code from the finding, or remove the waiver.";
    return { message: `${subject} matches nothing, and no built-in check gives that code`, fix };
  }
  // A check that did not run to its end says nothing about its waivers.
  const documented = documentationOfCode(code);
  const checkId = documented ? documented.check : code;
  const owner = checkId === undefined ? undefined : outcomes.get(checkId);
  if (checkId !== undefined && (owner?.ifWaived || (owner?.status !== "pass" && owner?.status !== "fail")))
    return undefined;
  const fix = where === undefined ? "Remove it." : "Remove it, or name the finding's file or tasks in `where`.";
  return { checkId, message: `${subject} matches no fault or warning`, fix };
}

/** A warning for each waiver that waived nothing, with the check that it is about, if any. */
export function unusedWaivers(
  waivers: Waiver[],
  outcomes: Map<string, Outcome>,
  placeOf: (index: number) => Place,
): { checkId: string | undefined; finding: Finding }[] {
  return waivers.flatMap((waiver, index) => {
    const complaint = complaintAbout(waiver, waivers, outcomes);
    if (!complaint) return [];
    const { checkId, message, fix } = complaint;
    return { checkId, finding: { code: "waiver.unused", level: "warning", at: placeOf(index), message, fix } };
  });
}
