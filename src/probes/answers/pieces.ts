// What differs between the answers of two tasks is part of the answer, be it a bracket, a unit or a year.

import { distinct, textOf } from "../../play/actions/leaves.js";
import type { FindingLevel } from "../../support/finding.js";
import { showValue, valueAtPointer } from "../../support/json.js";
import { opened } from "../material/embedded.js";
import { BARE, piecesOf } from "../material/wrappers.js";
import type { Win } from "../study.js";
import type { Edit } from "./edits.js";
import { withAnswer } from "./edits.js";
import type { Part, Solutions } from "./solutions.js";
import { inWrapper } from "./solutions.js";

const LIMITS = { pieces: 12, kinds: 8, wins: 48 };
/** A longer word after a number may only name what is counted. */
const UNIT_LENGTH = 3;

/** The answer with the one word that may follow it, which the grader does not need. */
function answerIn({ episode }: Win, solutions: Solutions): { part: Part; pieces: string[] } | undefined {
  const part = solutions.answerIn(episode);
  if (typeof part?.value !== "string") return undefined;
  const whole = textOf(valueAtPointer(opened(episode.actions[part.step] ?? {}), part.pointer));
  const needed = textOf(inWrapper(part, part.value));
  const rest = whole.slice(whole.lastIndexOf(part.value) + part.value.length).replace(part.wrapper.after, "");
  // A few answers may share a bracket by chance, so where nothing was cut the wrapper counts too.
  const isWhole = whole === needed;
  const pieces = piecesOf(isWhole ? whole : part.value + (/^ ?\S+$/.test(rest) ? rest : ""));
  return pieces.length > 1 && pieces.length <= LIMITS.pieces
    ? { part: isWhole ? { ...part, wrapper: BARE } : part, pieces }
    : undefined;
}

/** Wins in which one mark or word is taken from another task's answer. Numbers are changed elsewhere. */
export function pieceEdits(solutions: Solutions, wins: Win[]): Edit[] {
  const answers = new Map(wins.slice(0, LIMITS.wins).map((win) => [win, answerIn(win, solutions)]));
  const all = [...answers.values()].flatMap((answer) => (answer ? [answer.pieces] : []));
  const lengths = all.map(({ length }) => length);
  const count = (length: number): number => lengths.filter((one) => one === length).length;
  const [usual = 0] = lengths.toSorted((a, b) => count(b) - count(a));
  const alike = all.filter(({ length }) => length === usual);
  return Array.from({ length: usual }, (_, at) => at).flatMap((at) => {
    const kinds = distinct(
      alike.map((pieces) => pieces[at] ?? ""),
      (piece) => piece.toLowerCase(),
    );
    const isMark = kinds.every((piece) => !/[\d\s]/.test(piece));
    if (!isMark || kinds.length < 2 || kinds.length > Math.min(LIMITS.kinds, alike.length / 2)) return [];
    const swapping = (label: string, level: FindingLevel, otherThan: (own: string) => string | undefined): Edit => ({
      code: "reward.near_miss",
      level,
      label: `Sending the answer with ${label}`,
      actionsFor(win) {
        const answer = answers.get(win);
        const other = answer?.pieces.length === usual ? otherThan(answer.pieces[at]?.toLowerCase() ?? "") : undefined;
        return answer && other ? withAnswer(win, answer.part, answer.pieces.with(at, other).join("")) : undefined;
      },
    });
    // A grader that looks for the right word inside the reply takes a longer one for it, and not the other way round.
    const holding = kinds.flatMap((right) =>
      kinds
        .filter((other) => other !== right && other.includes(right) && !other.startsWith(right))
        .map((other) =>
          swapping(`${showValue(other)} for ${showValue(right)}`, "fault", (own) =>
            own === right.toLowerCase() ? other : undefined,
          ),
        ),
    );
    const level = kinds.every(({ length }) => length <= UNIT_LENGTH) ? "fault" : "warning";
    const label = `${showValue(kinds[0])} and ${showValue(kinds[1])} mixed up`;
    return [swapping(label, level, (own) => kinds.find((piece) => piece.toLowerCase() !== own)), ...holding];
  });
}
