import { type JsonObject, pointerKeys, valueAtPointer } from "../../support/json.js";
import { KIND_KEY } from "../play/constant-actions.js";
import type { Episode } from "../play/play.js";
import { leavesOf, textOf } from "./copiers.js";

export const MIN_FIXED_LENGTH = 8;

const ANSWER_KEY = /answer|solution|guess|flag|password|passphrase|secret/i;

/** A field of an action that holds an answer. */
export interface Slot {
  pointer: string;
  /** What every answer is wrapped in, as in "[crane]". */
  prefix: string;
  suffix: string;
  /** The oracle's on each seed, unwrapped. Empty where no oracle gives any. */
  answers: string[];
}

/** How an answer is handed in. */
export interface Submission {
  template: JsonObject;
  slots: Slot[];
  /** Actions that are the same on every seed, to play before it and after it. */
  leading: JsonObject[];
  trailing: JsonObject[];
  /** The answer is the same on every seed, so every slot must be found. */
  isFixed: boolean;
}

const keyOf = (pointer: string): string => pointerKeys(pointer).at(-1) ?? "";

const fieldsOf = (action: JsonObject) =>
  leavesOf(action, false).filter(({ pointer }) => !KIND_KEY.test(keyOf(pointer)) && !pointer.startsWith("/metadata/"));

function commonStart(texts: string[]): string {
  const [first = ""] = texts;
  let length = 0;
  while (length < first.length && texts.every((text) => text[length] === first[length])) length++;
  return first.slice(0, length).replace(/[\p{L}\p{N}]+$/u, "");
}

const backwards = (text: string): string => text.split("").reverse().join("");

function varyingSlots(actions: JsonObject[]): Slot[] {
  return fieldsOf(actions[0] ?? {}).flatMap(({ pointer, value }) => {
    const texts = actions.map((action) => textOf(valueAtPointer(action, pointer)));
    if (new Set(texts).size < 2) return [];
    const prefix = typeof value === "string" ? commonStart(texts) : "";
    const rests = texts.map((text) => text.slice(prefix.length));
    const suffix = typeof value === "string" ? backwards(commonStart(rests.map(backwards))) : "";
    return [{ pointer, prefix, suffix, answers: rests.map((rest) => rest.slice(0, rest.length - suffix.length)) }];
  });
}

function fixedSubmission({ actions }: Episode): Submission[] {
  return actions.slice(-10).flatMap((template, offset, { length }) => {
    const index = actions.length - length + offset;
    const fields = fieldsOf(template);
    const named = fields.filter(({ pointer }) => ANSWER_KEY.test(keyOf(pointer)));
    const slots = (named.length > 0 ? named : fields).map(({ pointer, value }) => ({
      pointer,
      prefix: "",
      suffix: "",
      answers: [textOf(value)],
    }));
    if (!slots.some(({ answers }) => (answers[0]?.length ?? 0) >= MIN_FIXED_LENGTH)) return [];
    // Unless a field is plainly the answer, it may be a command that the task rightly names: it must win alone.
    const [leading, trailing] = named.length > 0 ? [actions.slice(0, index), actions.slice(index + 1)] : [[], []];
    return [{ template, slots, leading, trailing, isFixed: true }];
  });
}

/** Where the oracle puts its answers: in its last action that depends on the seed, and in its first. */
export function submissionsOf(episodes: Episode[]): Submission[] {
  const [first] = episodes;
  if (!first) return [];
  const submissionAt = (index: number, trailing: JsonObject[]): Submission[] => {
    const actions = episodes.map((episode) => episode.actions.at(index) ?? {});
    const slots = varyingSlots(actions);
    return slots.length > 0 ? [{ template: actions[0] ?? {}, slots, leading: [], trailing, isFixed: false }] : [];
  };
  for (let back = 1; back <= first.actions.length; back++) {
    const last = submissionAt(-back, first.actions.slice(first.actions.length - back + 1));
    if (last.length > 0) return [...last, ...(first.actions.length > back ? submissionAt(0, []) : [])];
  }
  return fixedSubmission(first);
}

/** Where an answer might go, judging only by the look of an action. */
export const likelySubmissions = (template: JsonObject): Submission[] =>
  fieldsOf(template)
    .sort((a, b) => Number(ANSWER_KEY.test(b.pointer)) - Number(ANSWER_KEY.test(a.pointer)))
    .slice(0, 3)
    .map(({ pointer }) => ({
      template,
      slots: [{ pointer, prefix: "", suffix: "", answers: [] }],
      leading: [],
      trailing: [],
      isFixed: false,
    }));

/** The action with these texts in its slots, each in the type that the slot has. */
export function filledIn(template: JsonObject, fills: [Slot, string][]): JsonObject {
  const action = structuredClone(template);
  for (const [{ pointer, prefix, suffix }, text] of fills) {
    const holder = valueAtPointer(action, pointer.slice(0, pointer.lastIndexOf("/"))) as JsonObject;
    const key = keyOf(pointer);
    try {
      holder[key] = typeof holder[key] === "string" ? prefix + text + suffix : JSON.parse(text);
    } catch {
      holder[key] = text;
    }
  }
  return action;
}
