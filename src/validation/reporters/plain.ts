import type { Finding, Place } from "../../support/finding.js";
import { printable } from "../../support/text.js";
import { type Assessment, pathFrom } from "./assessment.js";
import { caretsUnder, excerptOf, linkTo } from "./excerpt.js";
import type { RenderOptions } from "./formats.js";

/** The source line with its carets, if there is one to show. */
export function plainExcerpt(at: Place | undefined): string | undefined {
  const excerpt = at && excerptOf(at);
  if (!excerpt) return undefined;
  const line = excerpt.before + excerpt.marked + excerpt.after;
  return at.column === undefined ? line : `${line}\n${caretsUnder(excerpt)}`;
}

/** A finding in words, for a format that has fields of its own for the place. */
export const plainFinding = ({ message, detail, fix }: Finding): string =>
  printable([message, detail, fix && `Fix: ${fix}`].filter(Boolean).join("\n"));

export const placeText = (base: string, assessment: Assessment, at: Place): string =>
  linkTo(pathFrom(base, assessment, at.file), at);

/** GitHub reads paths from the top of the checkout, wherever the command ran. */
export const repositoryRoot = ({ base }: RenderOptions): string => process.env.GITHUB_WORKSPACE || base;
