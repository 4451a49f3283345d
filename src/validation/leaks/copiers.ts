import { isObject, pointerTo, valueAtPointer } from "../../support/json.js";
import { DECODINGS, type Decoding, PLAIN } from "./decodings.js";

const LIMITS = { leaves: 5000, text: 65_536, occurrences: 8, copiers: 5000 };
const MARK_LENGTHS = { before: [32, 16, 8, 4, 2, 1], after: [4, 1] };

/** A way to copy an answer from one fixed place in what the agent sees. */
export interface Copier {
  pointer: string;
  /** Undone on the whole value, before the answer is cut out. */
  outer: Decoding;
  /** The text just before the answer and just after it; empty for the value's start and end. */
  before: string;
  after: string;
  /** Undone on what was cut out. */
  inner: Decoding;
}

export interface Leaf {
  pointer: string;
  value: unknown;
}

export const isPlain = ({ outer, inner }: Copier): boolean => outer === PLAIN && inner === PLAIN;

export const textOf = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

export const isSameAnswer = (a: string | undefined, b: string): boolean =>
  a?.trim().toLowerCase() === b.trim().toLowerCase();

/** Every value but objects. A list counts as one, and with `intoLists` so does each of its items. */
export function leavesOf(root: unknown, intoLists: boolean): Leaf[] {
  const leaves: Leaf[] = [];
  function visit(value: unknown, pointer: string): void {
    if (value === null || value === undefined || leaves.length >= LIMITS.leaves) return;
    if (!isObject(value)) leaves.push({ pointer, value });
    if (isObject(value) || (intoLists && Array.isArray(value))) {
      for (const [key, child] of Object.entries(value)) visit(child, pointerTo(pointer, key));
    }
  }
  visit(root, "");
  return leaves;
}

/** The text that a copier cuts from, and where in it the answer starts and ends. */
export function locate(view: unknown, copier: Copier): { text: string; start: number; end: number } | undefined {
  const value = valueAtPointer(view, copier.pointer);
  const text = value === undefined || value === null ? undefined : copier.outer.decode(textOf(value));
  const mark = text?.indexOf(copier.before) ?? -1;
  if (text === undefined || mark < 0) return undefined;
  const start = mark + copier.before.length;
  const end = copier.after === "" ? text.length : text.indexOf(copier.after, start + 1);
  return end < 0 ? undefined : { text, start, end };
}

export function copy(view: unknown, copier: Copier): string | undefined {
  const found = locate(view, copier);
  return found && copier.inner.decode(found.text.slice(found.start, found.end));
}

/** The marks that could stand around each whole-word sighting of `needle`; the most telling first. */
function* marksAround(text: string, needle: string): Generator<Pick<Copier, "before" | "after">> {
  const [haystack, wanted] = [text.toLowerCase(), needle.toLowerCase()];
  let seen = 0;
  for (let at = haystack.indexOf(wanted); at >= 0 && seen < LIMITS.occurrences; at = haystack.indexOf(wanted, at + 1)) {
    const [head, tail] = [text.slice(Math.max(0, at - 32), at), text.slice(at + needle.length, at + needle.length + 4)];
    if (/[a-z0-9]$/i.test(head) || /^[a-z0-9]/i.test(tail)) continue;
    seen++;
    for (const before of new Set(MARK_LENGTHS.before.map((length) => head.slice(-length)))) {
      for (const after of new Set(MARK_LENGTHS.after.map((length) => tail.slice(0, length)))) yield { before, after };
    }
  }
}

/** Every copier that finds a known answer in this view. Most do so by chance, which other seeds reveal. */
export function copiersOf(view: unknown, answer: string): Copier[] {
  if (answer.trim() === "") return [];
  const copiers: Copier[] = [];
  const leaves = leavesOf(view, true);
  for (const decoding of DECODINGS) {
    const disguised = decoding.encode(answer);
    for (const { pointer, value } of leaves) {
      const text = textOf(value).slice(0, LIMITS.text);
      // A list is copied whole or by its items, never by its punctuation.
      const add = (outer: Decoding, inner: Decoding, within: string, needle: string): void => {
        for (const marks of marksAround(within, needle)) {
          const isCut = marks.before !== "" || marks.after !== "";
          if (copiers.length < LIMITS.copiers && !(isCut && Array.isArray(value)))
            copiers.push({ pointer, outer, inner, ...marks });
        }
      };
      add(PLAIN, decoding, text, disguised);
      const decoded = decoding === PLAIN ? undefined : decoding.decode(text);
      if (decoded !== undefined && decoded !== text) add(decoding, PLAIN, decoded, answer);
    }
  }
  return copiers.filter((copier) => isSameAnswer(copy(view, copier), answer));
}

const LABEL = /(?:answer|solution|expected|correct|secret|target|password|hint)(?: is| was)?["']?[ :=]+["']?/i;

/** Copiers to try where no answer is known: each whole value, and what follows a label such as "answer:". */
export function likelyCopiers(view: unknown): Copier[] {
  const leaves = leavesOf(view, true).sort(
    (a, b) => Number(LABEL.test(`${b.pointer}:`)) - Number(LABEL.test(`${a.pointer}:`)),
  );
  return leaves.slice(0, 100).flatMap(({ pointer, value }) => {
    const text = textOf(value).slice(0, LIMITS.text);
    const before = typeof value === "string" ? LABEL.exec(text)?.[0] : undefined;
    const cuts = [
      { before: "", after: "" },
      ...(before ? ["", " ", ")", ".", '"', "\n"].map((after) => ({ before, after })) : []),
    ];
    const copiers = cuts.flatMap((cut) => DECODINGS.map((inner) => ({ pointer, outer: PLAIN, inner, ...cut })));
    const byResult = new Map(copiers.toReversed().map((copier) => [copy(view, copier), copier]));
    return copiers.filter((copier) => copy(view, copier)?.trim() && [...byResult.values()].includes(copier));
  });
}
