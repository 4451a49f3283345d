import { createHash } from "node:crypto";
import { basename } from "node:path";
import { answerKey } from "./answers.js";
import { type Draft, folded, sound } from "./drafts.js";
import type { Grading } from "./options.js";

const TEST_SHARE = 0.1;

export const isSplitName = (name: string): boolean => /^(?:train|test|validation|valid|val|dev|eval)$/i.test(name);

/** The split that a name such as `train-00000-of-00001.parquet` shows; empty if none. */
export const splitOfFile = (file: string): string =>
  basename(file)
    .toLowerCase()
    .split(/[^a-z]+/)
    .findLast(isSplitName) ?? "";

/** Keeps one row for each question, and none where its rows disagree. */
export function markRepeats(drafts: Draft[], grading: Grading): void {
  const groups = new Map<string, [Draft, ...Draft[]]>();
  for (const draft of sound(drafts)) {
    const key = folded(draft.question);
    if (!groups.get(key)?.push(draft)) groups.set(key, [draft]);
  }
  for (const group of groups.values()) {
    const [first] = group;
    const agrees = ({ answer }: Draft): boolean => answerKey(answer, grading) === answerKey(first.answer, grading);
    const rival = group.find((draft) => !agrees(draft));
    // A test split stays whole, so that its scores compare with other people's.
    const kept = group.find(({ split }) => split === "test") ?? group.find(({ split }) => split !== "train") ?? first;
    for (const draft of group) {
      if (rival) draft.fault = `its question has another answer at ${(agrees(draft) ? rival : first).place}`;
      else if (draft !== kept) draft.fault = `it repeats ${kept.place}`;
    }
  }
}

/**
 * Rows that name no split are for training. Where no row is held out, a tenth are, by the digest of the question: a
 * question keeps its side when others come or go. Returns whether it held any out.
 */
export function fillSplits(drafts: Draft[]): boolean {
  const rows = sound(drafts);
  for (const draft of rows) draft.split ||= "train";
  if (rows.length < 2 || rows.some(({ split }) => split !== "train")) return false;
  const drawOf = ({ question }: Draft): number =>
    createHash("sha256").update(folded(question)).digest().readUInt32BE() / 2 ** 32;
  const draws = rows.map((draft) => ({ draft, draw: drawOf(draft) })).sort((a, b) => a.draw - b.draw);
  // A small file still gets a task on each side.
  for (const [rank, { draft, draw }] of draws.slice(0, -1).entries())
    if (rank === 0 || draw < TEST_SHARE) draft.split = "test";
  return true;
}
