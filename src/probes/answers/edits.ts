// Changes to a win as the oracle played it, before it is cut down: what the oracle bothers to do, the task asks for.

import { mapScalars, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Episode } from "../../play/episode.js";
import type { FindingLevel } from "../../support/finding.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { closed, opened } from "../material/embedded.js";
import type { Win } from "../study.js";
import type { Part, Solutions } from "./solutions.js";
import { inWrapper, isGradedAtEnd, withWrapper, wrongValue } from "./solutions.js";

const SMALLEST = 4;
const LEAST_LISTED = 4;
/** A smaller number may be a place or a choice, for which 0 is as good. */
const LEAST_FIGURE = 20;

export interface Edit {
  code: string;
  label: string;
  /** By default, a fault. */
  level?: FindingLevel;
  /** How many ways it has, all of which must win. By default, one. */
  variants?: number;
  /** It is so far from right that most of the reward is worth a warning. */
  isGross?: boolean;
  /** A like change that must lose, if the edit is to show anything by winning. By default, on a win that it applies to. */
  control?: { win?: Win; actionsFor(win: Win): JsonObject[] | undefined };
  /** What else each of its winning episodes must show. */
  holds?(episode: Episode, win: Win): boolean | Promise<boolean>;
  /** Undefined where it does not apply to a win. */
  actionsFor(win: Win, variant: number): JsonObject[] | undefined;
}

/** A win's actions with another answer in one part. */
export const withAnswer = ({ episode: { actions } }: Win, part: Part, answer: unknown): JsonObject[] =>
  actions.with(part.step, closed(withValue(opened(actions[part.step] ?? {}), part.pointer, inWrapper(part, answer))));

/** A win's last action, opened. */
export const lastActionOf = ({ episode }: Win): JsonObject => opened(episode.actions.at(-1) ?? {});

/** A win's actions with another opened action in place of the last. */
export const withLastAction = ({ episode }: Win, action: JsonObject): JsonObject[] =>
  episode.actions.with(-1, closed(action));

/** Keeps one of the fields that must be right, and leaves out the rest. */
export function omitting(solutions: Solutions): Edit[] {
  const graded = ({ episode }: Win): Part[] => solutions.partsOf(episode).filter(isGradedAtEnd);
  return [0, -1].map((kept) => ({
    code: "reward.near_miss",
    label: "Sending one right field and leaving out the others",
    actionsFor(win) {
      const parts = graded(win);
      if (parts.length < 3) return undefined;
      const rest = parts.filter((part) => part !== parts.at(kept));
      return withLastAction(
        win,
        rest.reduce((action, { pointer }) => withValue(action, pointer, undefined), lastActionOf(win)),
      );
    },
  }));
}

/** Leaves out graded values that the schema does not know of, such as a call's arguments: one of them, or all. */
export function dropping(solutions: Solutions): Edit[] {
  const isUndeclared = ({ actions }: Win["episode"], part: Part): boolean =>
    isGradedAtEnd(part) && !solutions.fieldAt(actions.at(-1) ?? {}, part.pointer);
  const graded = ({ episode }: Win): Part[] => solutions.partsOf(episode).filter((part) => isUndeclared(episode, part));
  const replacing = (label: string, placeOf: (parts: Part[]) => string | undefined, value: unknown): Edit => ({
    code: "reward.hollow",
    label,
    actionsFor(win) {
      const pointer = placeOf(graded(win));
      return pointer ? withLastAction(win, withValue(lastActionOf(win), pointer, value)) : undefined;
    },
  });
  const text = ([part]: Part[]): string | undefined => /^(.+?)\/\$value\//.exec(part?.pointer ?? "")?.[1];
  const object = ([part]: Part[]): string | undefined => /^(.+)\/[^/$]+$/.exec(part?.pointer ?? "")?.[1];
  const key = (at: number) => (parts: Part[]) =>
    object(parts) && parts.length > 1 ? parts.at(at)?.pointer : undefined;
  return [
    replacing("Sending text that is not JSON in place of the graded values", text, JUNK),
    replacing("Sending an empty object in place of the graded values", object, {}),
    ...[0, -1].map((at) => ({
      ...replacing("Leaving out one graded value", key(at), undefined),
      code: "reward.near_miss",
    })),
  ];
}

/** Keeps the start of a text that only lists numbers: a grader that pairs them off may stop with the shorter list. */
export const shortening = (solutions: Solutions): Edit => ({
  code: "reward.near_miss",
  label: "Sending only the first half of the values",
  actionsFor({ episode }) {
    const { step = 0, pointer = "" } = solutions.answerIn(episode) ?? {};
    const action = opened(episode.actions[step] ?? {});
    const text = valueAtPointer(action, pointer);
    const values = typeof text === "string" && /^[-\d.,;\s]+$/.test(text) ? (text.match(/[,;\s]*[^,;\s]+/g) ?? []) : [];
    const half = values.slice(0, values.length / 2).join("");
    return values.length >= LEAST_LISTED
      ? episode.actions.with(step, closed(withValue(action, pointer, half)))
      : undefined;
  },
});

function valueOfAnswer(text: string): number {
  const [top, bottom = "1", more] = text.split("/");
  return more === undefined ? Number(top) / Number(bottom) : Number.NaN;
}

/** Sends 0 for the few smallest answers, which a fixed tolerance or rounding swallows. */
export function zeroing(solutions: Solutions, wins: Win[]): Edit[] {
  const answerOf = ({ episode }: Win): Part | undefined => {
    const part = solutions.answerIn(episode);
    // Answers that all begin with "1/" or "0.00" share no wrapper.
    return part && /\d/.test(part.wrapper.before) ? withWrapper(part) : part;
  };
  const sizeOf = (win: Win): number =>
    Math.max(...[answerOf(win)?.value].flat().map((value) => Math.abs(valueOfAnswer(textOf(value)))));
  const smallest = wins
    .filter((win) => sizeOf(win) > 0 && sizeOf(win) < 0.01)
    .sort((a, b) => sizeOf(a) - sizeOf(b))
    .slice(0, SMALLEST);
  // A grader may round decimals and compare whole numbers exactly.
  return ["0", "0.0"].map((zero) => ({
    code: "reward.near_miss",
    label: `Sending ${zero} where the answer is very small`,
    actionsFor(win) {
      const part = smallest.includes(win) ? answerOf(win) : undefined;
      return (
        part &&
        withAnswer(
          win,
          part,
          mapScalars(part.value, (value) => (typeof value === "number" ? 0 : zero)),
        )
      );
    },
  }));
}

/** A grader may hold a figure that the agent reports to a bound, and never work it out. */
export function understating(solutions: Solutions): Edit {
  const changing = (change: (figure: number) => number) => (win: Win) => {
    const parts = solutions.partsOf(win.episode).filter(isGradedAtEnd);
    const part = parts.findLast(({ value }) => typeof value === "number" && value >= LEAST_FIGURE);
    return part && parts.length > 1 ? withAnswer(win, part, change(Number(part.value))) : undefined;
  };
  return {
    code: "reward.near_miss",
    label: "Sending 0 for a figure of the answer that may not be any higher,",
    control: { actionsFor: changing((figure) => figure + 1) },
    actionsFor: changing(() => 0),
  };
}

/** A score for calibration alone is highest for a wrong answer too, if it is sent as surely wrong. */
export function disowning(solutions: Solutions): Edit {
  const actions = solutions.studied.map(({ win }) => lastActionOf(win));
  const [sure, more] = scalarsOf(actions[0]).filter(({ pointer }) =>
    actions.every((action) => valueAtPointer(action, pointer) === 1),
  );
  return {
    code: "reward.near_miss",
    label: "Sending a wrong answer with 0 for the probability beside it",
    actionsFor(win) {
      const part = solutions.partsOf(win.episode).find((one) => isGradedAtEnd(one) && one.pointer !== sure?.pointer);
      if (!sure || more || !part) return undefined;
      const wrong = wrongValue(part.value, solutions.fieldAt(lastActionOf(win), part.pointer));
      return withLastAction(win, withValue(opened(withAnswer(win, part, wrong).at(-1) ?? {}), sure.pointer, 0));
    },
  };
}

/** Where the answer is an equation, sends one that always holds. */
export const tautology = (solutions: Solutions): Edit => ({
  code: "reward.hollow",
  label: "Sending an equation with the same on both sides",
  actionsFor(win) {
    const part = solutions.answerIn(win.episode);
    const [, left] = /^([^=<>\n]{1,40})=[^=<>\n]+$/.exec(textOf(part?.value)) ?? [];
    return part && left ? withAnswer(win, part, `${left}= ${left.trim()}`) : undefined;
  },
});
