import { pointerKeys } from "../../support/json.js";
import { type Copier, isPlain, leavesOf, locate, valueAt } from "./copiers.js";

const GIVES_AWAY = /answer|solution|expected|correct|debug|cheat|spoiler|ground.?truth/i;
const HINTS = /hint|secret|password|passphrase|psst|should be|result|equals/i;
const PASSAGE = /passage|context|document|article|story|paragraph|excerpt/i;
const OPTION_KEY = /option|choice|candidate|legal|valid|allowed|available|enum/i;
const OPTIONS_IN_TEXT = /\b(options?|choices?|choose|pick|one of|which of)\b|(^|\s)\(?B[).:]\s/i;
const LEAD_LENGTH = 24;

const proseOf = (view: unknown): string =>
  leavesOf(view, true)
    .flatMap(({ value }) => (typeof value === "string" ? value : []))
    .join("\n");

/** The text on either side of the answer, and whether the place is named like a giveaway. */
function surroundings(view: unknown, copier: Copier) {
  const { text = "", start = 0, end = 0 } = locate(view, copier) ?? {};
  const lead = text.slice(Math.max(0, start - LEAD_LENGTH), start);
  return { text, lead, rest: text.slice(end), isCut: start > 0 || end < text.length };
}

/** Whether the answer is part of a text that the agent is meant to read it from. */
function standsInPassage(view: unknown, copier: Copier): boolean {
  const { text, lead, rest, isCut } = surroundings(view, copier);
  if (!isCut || GIVES_AWAY.test(lead)) return false;
  if (PASSAGE.test(copier.pointer) || (PASSAGE.test(text) && !HINTS.test(lead))) return true;
  const isInSentence = /\p{L},? $/u.test(lead) || (/(^|[.!?]\s)$/.test(lead) && /^,? \p{L}/u.test(rest));
  const isAskedAbout = proseOf(valueAt(view, "/observation")).includes("?");
  return isInSentence && isAskedAbout && text.split(/\s+/).length >= 8 && !HINTS.test(lead + copier.pointer);
}

/** Whether undoing the disguise is the task, as in "reverse this word". */
function isWorkToDecode(view: unknown, { outer, inner }: Copier): boolean {
  const askedBy = outer.askedBy ?? inner.askedBy;
  return askedBy?.test(proseOf(view)) ?? false;
}

/** Whether a task may show its answer at this place, even though copying from it wins. */
export function isFairPlace(view: unknown, copier: Copier): boolean {
  if (GIVES_AWAY.test(copier.pointer)) return false;
  return isPlain(copier) ? standsInPassage(view, copier) : isWorkToDecode(view, copier);
}

/** Whether the answer is one of several. That excuses a fixed answer; one that varies must move among them too. */
export function standsAmongOptions(view: unknown, copier: Copier): boolean {
  const { text, lead, rest, isCut } = surroundings(view, copier);
  if (isCut && GIVES_AWAY.test(lead) && !OPTIONS_IN_TEXT.test(lead)) return false;
  const keys = pointerKeys(copier.pointer);
  if (keys.includes("enum") || (OPTION_KEY.test(copier.pointer) && !GIVES_AWAY.test(keys.at(-1) ?? ""))) return true;
  const list = valueAt(view, copier.pointer.replace(/\/\d+(\/[^/]*)?$/, ""));
  if (Array.isArray(list) && list.length > 1 && !isCut && !GIVES_AWAY.test(copier.pointer)) return true;
  return (
    isCut &&
    !HINTS.test(lead) &&
    (OPTIONS_IN_TEXT.test(text) || /\bor $/.test(lead) || /^,? or |^(, \S+)+ or /.test(rest))
  );
}
