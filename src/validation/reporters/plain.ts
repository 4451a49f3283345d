import { type Finding, formatFinding, type Place } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import { type Assessment, kindOf, ownCode, pathFrom, type Row } from "./assessment.js";
import { caretsUnder, excerptOf, linkTo } from "./excerpt.js";
import type { RenderOptions } from "./options.js";

/** The source line with its carets, if there is one to show. */
export function plainExcerpt(at: Place | undefined): string | undefined {
  const excerpt = at && excerptOf(at);
  if (!excerpt) return undefined;
  const line = excerpt.before + excerpt.marked + excerpt.after;
  return at.column === undefined ? line : `${line}\n${caretsUnder(excerpt)}`;
}

/** Such as `fault [pinning.install]`. */
export function labelOf(row: Row, finding: Finding): string {
  const code = ownCode(row, finding);
  return kindOf(row, finding) + (code ? ` [${code}]` : "");
}

/** What ends a finding: the reason that it is waived, or else its fix. */
export function adviceOn({ waived, fix }: Finding): [label: "Reason" | "Fix", text: string] | undefined {
  return waived !== undefined ? ["Reason", waived] : fix ? ["Fix", fix] : undefined;
}

/** A finding in words, for a format that has fields of its own for the rest. */
export const plainFinding = (finding: Finding): string =>
  printable([formatFinding(finding), finding.detail, adviceOn(finding)?.join(": ")].filter(Boolean).join("\n"));

export const placeText = (base: string, assessment: Assessment, at: Place): string =>
  linkTo(pathFrom(base, assessment, at.file), at);

/** Where a finding is among many targets: its place, or else its target. */
export const whereIs = (base: string, assessment: Assessment, { at }: Finding): string =>
  at ? placeText(base, assessment, at) : assessment.target;

/** GitHub reads paths from the top of the checkout, wherever the command ran. */
export const repositoryRoot = ({ base }: RenderOptions): string => process.env.GITHUB_WORKSPACE || base;
