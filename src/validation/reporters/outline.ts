import { type Finding, formatPlace } from "../../support/finding.js";
import { plural } from "../../support/text.js";
import { type Assessment, isFault, type Row } from "./assessment.js";

export interface Fault {
  row: Row;
  /** The findings that no earlier fault shows. */
  findings: Finding[];
  /** The checks that show its other findings. */
  sameAs: string[];
}

export interface SkipGroup {
  ids: string[];
  findings: Finding[];
}

export interface Step {
  text: string;
  /** The checks that it fixes. */
  fixes: string[];
  /** Where the first of them points. */
  place?: string | undefined;
  /** How many skipped checks it lets run. */
  unlocks: number;
}

/** An assessment arranged for reading: nothing twice, and the worst first. */
export interface Outline {
  steps: Step[];
  passed: Row[];
  faults: Fault[];
  skips: SkipGroup[];
}

const MAX_STEPS = 5;
const MAX_STEPS_PER_CHECK = 2;

const identity = ({ message, at, detail }: Finding): string =>
  JSON.stringify([message, at?.file, at?.line, at?.column, detail]);

function distinctFaults(rows: Row[]): Fault[] {
  const shownBy = new Map<string, string>();
  return rows
    .filter(isFault)
    .toSorted((a, b) => Number(b.blocking) - Number(a.blocking))
    .map((row) => {
      const findings: Finding[] = [];
      const sameAs = new Set<string>();
      for (const finding of row.findings) {
        const earlier = shownBy.get(identity(finding));
        if (earlier === undefined) {
          shownBy.set(identity(finding), row.id);
          findings.push(finding);
        } else if (earlier !== row.id) sameAs.add(earlier);
      }
      return { row, findings, sameAs: [...sameAs] };
    });
}

function foldSkips(rows: Row[]): SkipGroup[] {
  const groups = new Map<string, SkipGroup>();
  for (const { id, findings } of rows.filter(({ status }) => status === "skip")) {
    const reason = findings.map(identity).join();
    groups.set(reason, { ids: [...(groups.get(reason)?.ids ?? []), id], findings });
  }
  return [...groups.values()];
}

const adviceOf = ({ fix, message }: Finding): string => fix ?? message;

/** A check with many findings gets one step for all, so that it does not crowd out the others. */
function nextSteps(faults: Fault[], skips: SkipGroup[]): Step[] {
  const steps = new Map<string, Step>();
  const step = (text: string): Step => {
    const known = steps.get(text) ?? { text, fixes: [], unlocks: 0 };
    steps.set(text, known);
    return known;
  };
  for (const { row, findings } of faults) {
    const texts = [...new Set(findings.map(adviceOf))];
    if (texts.length > MAX_STEPS_PER_CHECK) step(summarise(findings)).fixes.push(row.id);
    else {
      for (const text of texts) {
        const at = findings.find((finding) => adviceOf(finding) === text)?.at;
        step(text).fixes.push(row.id);
        step(text).place ??= at && formatPlace(at);
      }
    }
  }
  const fixed = faults.map(({ row }) => row.id);
  for (const { ids, findings } of skips) {
    const fix = findings.find((finding) => finding.fix)?.fix;
    const cause = fixed.find((id) => findings.some((finding) => `${finding.message} ${finding.fix}`.includes(id)));
    const command = fix?.match(/`openenv [^`]+`/)?.[0];
    const remedy = [...steps.values()].find(
      ({ fixes, text }) => (cause && fixes.includes(cause)) || (command && text.includes(command)),
    );
    if (remedy) remedy.unlocks += ids.length;
    else if (fix) step(fix).unlocks += ids.length;
  }
  return [...steps.values()].slice(0, MAX_STEPS);
}

function summarise(findings: Finding[]): string {
  const files = [...new Set(findings.map(({ at }) => at?.file))];
  return `Fix the ${findings.length} findings${files.length === 1 && files[0] ? ` in ${files[0]}` : " below"}.`;
}

export function outlineOf({ rows }: Assessment): Outline {
  const faults = distinctFaults(rows);
  const skips = foldSkips(rows);
  // A single row is its own summary.
  const steps = rows.length > 1 ? nextSteps(faults, skips) : [];
  return { steps, passed: rows.filter(({ status }) => status === "pass"), faults, skips };
}

/** What a step is good for, such as `static.manifest; lets 12 skipped checks run`. */
export const purposeOf = ({ fixes, place, unlocks }: Step): string =>
  [fixes.join(", ") + (place ? ` at ${place}` : ""), unlocks > 0 && `lets ${plural(unlocks, "skipped check")} run`]
    .filter(Boolean)
    .join("; ");

function tally(counts: [count: number, text: string][]): string {
  const parts = counts.filter(([count]) => count > 0).map(([count, text]) => `${count} ${text}`);
  return parts.join(", ") || "no checks";
}

export function tallyChecks(rows: Row[]): string {
  const count = (matches: (row: Row) => boolean): number => rows.filter(matches).length;
  return tally([
    [count(({ status }) => status === "pass"), "passed"],
    [count(({ status, blocking }) => status === "fail" && blocking), "failed"],
    [count(({ status, blocking }) => status === "fail" && !blocking), "warned"],
    [count(({ status }) => status === "error"), "could not finish"],
    [count(({ status }) => status === "skip"), "skipped"],
  ]);
}

export function tallyTargets(assessments: Assessment[]): string {
  const count = (wanted: string): number => assessments.filter(({ verdict }) => verdict === wanted).length;
  const verdicts = tally([
    [count("pass"), "passed"],
    [count("warn"), "warned"],
    [count("fail"), "failed"],
  ]);
  return `${plural(assessments.length, "target")}: ${verdicts}`;
}
