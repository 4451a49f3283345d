// Where answers come from a short list, a grader may confuse just two of them, or misread one in a sentence.

import { distinct, textOf } from "../../play/actions/leaves.js";
import { showValue } from "../../support/json.js";
import type { Win } from "../study.js";
import type { Edit } from "./edits.js";
import { withAnswer } from "./edits.js";
import { numberIn } from "./mutants.js";
import { isGradedAtEnd, type Part, type Solutions } from "./solutions.js";

const LIMITS = { labels: 8, winsPerLabel: 3, parts: 3 };

/** Ordinary ways to give one answer, each with other first letters for a careless pattern to pick up. */
const SENTENCES = ["Answer: _", "Based on the above, _", "Choice _", "Definitely _", "I cannot be sure, but _"];

export function labelEdits(solutions: Solutions, wins: Win[]): Edit[] {
  const partsOf = new Map(wins.map((win) => [win, solutions.partsOf(win.episode)]));
  const last = solutions.studied[0]?.parts.filter(isGradedAtEnd) ?? [];
  return last.slice(-LIMITS.parts).flatMap(({ id, step, pointer }) => {
    const partOf = (win: Win): Part | undefined => partsOf.get(win)?.find((part) => part.id === id);
    const labels = distinct(wins.flatMap((win) => partOf(win)?.value ?? []));
    const isWords = labels.every((label) => typeof label === "string" && numberIn(label) === undefined);
    if (!isWords || labels.length > Math.min(LIMITS.labels, wins.length / LIMITS.winsPerLabel)) return [];
    const isFree = solutions.fieldAt(solutions.studied[0]?.actions[step] ?? {}, pointer)?.choices.length === 0;
    return labels.flatMap((right) => {
      const wrong = labels.filter((label) => textOf(label).toLowerCase() !== textOf(right).toLowerCase()).map(textOf);
      const sentences = SENTENCES.flatMap((sentence) => wrong.slice(-1).map((one) => sentence.replace("_", () => one)));
      return [...wrong, ...(isFree ? sentences : [])].map(
        (sent): Edit => ({
          code: "reward.near_miss",
          label: `Sending ${showValue(sent)} where the answer is ${showValue(right)}`,
          actionsFor(win) {
            const part = partOf(win);
            return part && part.value === right ? withAnswer(win, part, sent) : undefined;
          },
        }),
      );
    });
  });
}
