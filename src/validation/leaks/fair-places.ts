import { pointerKeys, valueAtPointer } from "../../support/json.js";
import { type Copier, isPlain, leavesOf, locate, textOf } from "./copiers.js";
import { PLAIN } from "./decodings.js";

const GIVES_AWAY = /answer|solution|expected|correct|debug|cheat|spoiler|ground.?truth/i;
const HINTS = /hint|secret|password|passphrase|psst|should be|result|equals/i;
const PASSAGE = /passage|context|document|article|story|paragraph|excerpt/i;
const OPTION_KEY = /option|choice|candidate|legal|valid|allowed|available|enum/i;
const OPTIONS_IN_TEXT = /\b(options?|choices?|choose|pick|one of|which of)\b|(^|\s)\(?B[).:]\s/i;
const ASKING = /\?|\b(question|query|quote|extract|according to|read the)\b/i;
const BOOKKEEPING = /(^|[/_])id$|seed|len(gth)?$|index|count/i;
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
  if (PASSAGE.test(copier.pointer) || (PASSAGE.test(text) && !/hint|psst/i.test(lead))) return true;
  const isInSentence = /\p{L},? $/u.test(lead) || (/(^|[.!?]\s)$/.test(lead) && /^,? \p{L}/u.test(rest));
  const isAskedAbout = ASKING.test(textOf(valueAtPointer(view, "/observation")));
  return isInSentence && isAskedAbout && text.split(/\s+/).length >= 8 && !HINTS.test(lead + copier.pointer);
}

/** Whether anything else in the observation depends on the seed, and so could be the real task. */
function posesOtherTask(view: unknown, otherView: unknown, copier: Copier): boolean {
  const { text = "", start = 0, end = 0 } = locate(view, { ...copier, outer: PLAIN }) ?? {};
  const disguised = text.slice(start, end) || textOf(valueAtPointer(view, copier.pointer));
  return leavesOf({ observation: valueAtPointer(view, "/observation") }, false).some(
    ({ pointer, value }) =>
      !BOOKKEEPING.test(pointer) &&
      !textOf(value).includes(disguised) &&
      textOf(value) !== textOf(valueAtPointer(otherView, pointer)),
  );
}

/** Whether undoing the disguise is the task, as in "reverse this word". */
function isWorkToDecode(view: unknown, otherView: unknown, copier: Copier): boolean {
  const askedBy = copier.outer.askedBy ?? copier.inner.askedBy;
  if (!askedBy) return false;
  const sentences = proseOf(valueAtPointer(view, "/observation")).split("\n");
  if (sentences.some((sentence) => askedBy.test(sentence) && sentence.split(" ").length > 2)) return true;
  // A name or a description may say so too, but only of the one thing that there is to work on.
  return askedBy.test(JSON.stringify(view)) && !HINTS.test(copier.pointer) && !posesOtherTask(view, otherView, copier);
}

/** Whether a task may show its answer at this place, even though copying from it wins. `otherView` is another seed's. */
export function isFairPlace(view: unknown, copier: Copier, otherView: unknown = view): boolean {
  if (GIVES_AWAY.test(copier.pointer)) return false;
  return isPlain(copier) ? standsInPassage(view, copier) : isWorkToDecode(view, otherView, copier);
}

/** Whether the answer is one of several. That excuses a fixed answer; one that varies must move among them too. */
export function standsAmongOptions(view: unknown, copier: Copier): boolean {
  const { text, lead, rest, isCut } = surroundings(view, copier);
  if (isCut && GIVES_AWAY.test(lead) && !OPTIONS_IN_TEXT.test(lead)) return false;
  const keys = pointerKeys(copier.pointer);
  if (keys.includes("enum") || (OPTION_KEY.test(copier.pointer) && !GIVES_AWAY.test(keys.at(-1) ?? ""))) return true;
  const list = valueAtPointer(view, copier.pointer.replace(/\/\d+(\/[^/]*)?$/, ""));
  if (Array.isArray(list) && list.length > 1 && !isCut && !GIVES_AWAY.test(copier.pointer)) return true;
  return (
    isCut &&
    !HINTS.test(lead) &&
    (OPTIONS_IN_TEXT.test(text) || /\bor $/.test(lead) || /^,? or |^(, \S+)+ or /.test(rest))
  );
}
