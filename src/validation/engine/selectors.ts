import { closestWord } from "../../support/spelling.js";
import { fitsWildcard } from "../../support/wildcard.js";
import { AREAS, areaOf } from "../areas.js";
import { documentationOfCode, documentedCodes } from "../documentation.js";
import { builtInIds, LEVELS, ValidationSetupError } from "../policy.js";

export const normalName = (typed: string): string => typed.trim().toLowerCase().replaceAll("-", "_");

const afterDot = (id: string): string => id.slice(id.indexOf(".") + 1);

const isDotted = (name: string): boolean => /^[a-z_]+\.[a-z_]+$/.test(name);

/** The check with this id, or with this part after the dot. */
export const checkNamed = (typed: string, ids: string[]): string | undefined =>
  ids.find((id) => [id, afterDot(id)].includes(normalName(typed)));

function matching(name: string, ids: string[]): string[] {
  return ids.filter(
    (id) =>
      areaOf(id) === name || id.startsWith(`${name}.`) || fitsWildcard(name, id) || fitsWildcard(name, afterDot(id)),
  );
}

/** The error for a word that is none of `known`, with the likeliest of them. */
export function unknownName(typed: string, what: string, known: string[]): ValidationSetupError {
  const name = normalName(typed);
  const meant = closestWord(name, known) ?? known.find((id) => closestWord(afterDot(name), [afterDot(id)]));
  return new ValidationSetupError(
    `There is no ${what} "${typed}".`,
    `${meant ? `Did you mean ${meant}? ` : ""}\`openenv explain\` lists the areas and checks.`,
  );
}

/** The checks that a word of `--only` stands for: an area, a level, an id or a pattern. */
export function checksMatching(typed: string, ids: string[]): string[] {
  const name = normalName(typed);
  const found = matching(name, ids);
  if (found.length > 0) return found;
  if (matching(name, builtInIds()).length > 0) {
    throw new ValidationSetupError(`The policy has no check that "${typed}" names.`, "Use policy v2.");
  }
  const check = documentationOfCode(name)?.check;
  if (check) throw new ValidationSetupError(`${name} is a finding's code, not a check.`, `Use --only ${check}.`);
  throw unknownName(typed, "check or area", [...AREAS, ...ids]);
}

/** The checks and the codes that a word of `--skip` stands for. Checks of one's own may give any code. */
export function skippedBy(typed: string, ids: string[], hasOwnChecks: boolean): { checks: string[]; codes: string[] } {
  const name = normalName(typed);
  const allCodes = documentedCodes().map(({ code }) => code);
  const checks = matching(name, [...ids, ...builtInIds()]);
  const codes = allCodes.filter((code) => fitsWildcard(name, code));
  if (checks.length + codes.length > 0) return { checks, codes };
  if (hasOwnChecks && isDotted(name)) return { checks, codes: [name] };
  throw unknownName(typed, "check, area or code", [...AREAS, ...ids, ...allCodes]);
}

/** Whether a word has the look of something that `--only` or `--skip` takes, even if it is mistyped. */
export function looksLikeSelector(typed: string): boolean {
  const name = normalName(typed);
  const isGroup = [...AREAS, ...LEVELS].some((group) => group === name);
  return isGroup || isDotted(name) || /^[\w.]*[*?][\w.*?]*$/.test(name) || Boolean(checkNamed(name, builtInIds()));
}
