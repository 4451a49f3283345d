import type { Place } from "../../support/finding.js";
import { printable } from "../../support/text.js";

/** A source line, cut where its finding points. */
export interface Excerpt {
  before: string;
  /** Empty where the place has no column, or points past the line's end. */
  marked: string;
  after: string;
}

const CONTEXT = 48;
const MAX_MARKED = 72;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;
const DOUBLE_WIDTH =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/u;

/** How many cells of a terminal the text takes. */
export function displayWidth(text: string): number {
  let width = 0;
  for (const character of text) {
    if (character < "\u0300") width += 1;
    else if (!ZERO_WIDTH.test(character)) width += DOUBLE_WIDTH.test(character) ? 2 : 1;
  }
  return width;
}

export const oneLine = (text: string): string => printable(text).replace(/[\n\u2028\u2029]/g, " ");

function keepStart(text: string, count: number): string {
  const characters = [...text];
  return characters.length > count ? `${characters.slice(0, count).join("")}…` : text;
}

function keepEnd(text: string, count: number): string {
  const characters = [...text];
  return characters.length > count ? `…${characters.slice(-count).join("")}` : text;
}

/** A long line, such as minified JSON, is cut down to what surrounds the place. */
export function excerptOf({ excerpt, column, length = 1 }: Place): Excerpt | undefined {
  if (excerpt === undefined) return undefined;
  const part = (start: number, end?: number): string => oneLine(excerpt.slice(start, end)).replaceAll("\t", "    ");
  if (column === undefined) return { before: keepStart(part(0), CONTEXT + MAX_MARKED), marked: "", after: "" };
  const start = Math.max(column - 1, 0);
  return {
    before: keepEnd(part(0, start), CONTEXT),
    marked: keepStart(part(start, start + length), MAX_MARKED),
    after: keepStart(part(start + length), CONTEXT),
  };
}

export const caretsUnder = ({ before, marked }: Excerpt): string =>
  " ".repeat(displayWidth(before)) + "^".repeat(Math.max(displayWidth(marked), 1));

/** The form that terminals and editors turn into a link. */
export const linkTo = (path: string, { line, column }: Place): string =>
  line === undefined ? path : `${path}:${line}${column === undefined ? "" : `:${column}`}`;
