// A grader that compares only the arguments that it expects pays for a call that does more than was asked.

import { type Form, formFits } from "../../play/actions/forms.js";
import { distinct, isProse, type Leaf, leavesOf, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import type { JsonObject } from "../../support/json.js";
import { isObject, listOf, pointerKeys, pointerTo, valueAtPointer } from "../../support/json.js";
import { isSurrounding } from "../material/embedded.js";
import type { Win } from "../study.js";
import { type Edit, lastActionOf, withLastAction } from "./edits.js";
import type { Solutions } from "./solutions.js";

const MAX_FIELDS = 4;
const SWITCHES = { tasks: 12, several: 3 };
/** A name with its type after it, in a signature, a table or a JSON Schema. */
const TYPED_SWITCH = /(\w+)(?<!\btype)\W{1,4}(?:type":")?bool/g;

const pointersOf = (action: JsonObject): string[] =>
  leavesOf(action, false).flatMap(({ pointer }) => (isSurrounding(pointer) ? [] : pointer));

/** Adds a value that another task needs, where the oracle leaves it out of a like action. The control leaves it out there. */
export function unaskedEdits(wins: Win[]): Edit[] {
  const lasts = wins.map(lastActionOf);
  const optional = distinct(lasts.flatMap(pointersOf)).filter((pointer) =>
    lasts.some((last) => valueAtPointer(last, pointer) === undefined),
  );
  return optional.slice(0, MAX_FIELDS).flatMap((pointer): Edit[] => {
    const having = wins.filter((win) => valueAtPointer(lastActionOf(win), pointer) !== undefined);
    const without = (win: Win): JsonObject => withValue(lastActionOf(win), pointer, undefined);
    const values = distinct(having.map((win) => valueAtPointer(lastActionOf(win), pointer)));
    const [donor] = having;
    if (!donor || values.some(isProse)) return [];
    // What all that have it share, such as the name of a tool, makes an action a like one.
    const shared = leavesOf(without(donor), false).filter((leaf) =>
      having.every((win) => textOf(valueAtPointer(lastActionOf(win), leaf.pointer)) === textOf(leaf.value)),
    );
    const shape = String(pointersOf(without(donor)).sort());
    const isAlike = (last: JsonObject): boolean =>
      String(pointersOf(last).sort()) === shape &&
      shared.every((leaf) => textOf(valueAtPointer(last, leaf.pointer)) === textOf(leaf.value));
    return [
      {
        code: "reward.near_miss",
        label: `Adding another task's ${pointer.replace("/$value", "")}, which this one does not ask for,`,
        // One value may be the default.
        variants: Math.min(values.length, 2),
        control: { win: donor, actionsFor: (win) => withLastAction(win, without(win)) },
        actionsFor: (win, variant) =>
          isAlike(lastActionOf(win))
            ? withLastAction(win, withValue(lastActionOf(win), pointer, values[variant]))
            : undefined,
      },
    ];
  });
}

/** The switches that the schema, or the record that describes the tool, has for an object of arguments. */
function switchesFor(forms: Form[], win: Win, parent: string): Leaf[] {
  const action = lastActionOf(win);
  const declared = forms
    .filter((form) => formFits(form, action))
    .flatMap(({ fields }) => fields)
    .filter(({ type, pointer }) => type === "boolean" && pointer.startsWith(`${parent}/`))
    .map(({ pointer, schema }) => ({ pointer, value: schema.default !== true }));
  const names = Object.values(action).filter((value) => typeof value === "string");
  const tools = leavesOf(win.episode.results[0]?.observation, false)
    .flatMap(({ value }) => listOf(value))
    .filter((tool) =>
      isObject(tool)
        ? Object.values(tool).some((value) => names.includes(value as string))
        : names.some((name) => textOf(tool).startsWith(`${name}(`)),
    );
  const withDefault = tools
    .flatMap(scalarsOf)
    .filter(({ value }) => typeof value === "boolean")
    .map(({ pointer, value }) => ({ pointer: pointerTo(parent, pointerKeys(pointer).at(-1) ?? ""), value: !value }));
  const typed = [...tools.map(textOf).join().matchAll(TYPED_SWITCH)].map(([, name = ""]) => ({
    pointer: pointerTo(parent, name),
    value: true,
  }));
  return [...declared, ...withDefault, ...typed].filter(({ pointer }) => valueAtPointer(action, pointer) === undefined);
}

/** One switch may do no harm. That none of several does is too unlikely. */
export function flippingSwitches(forms: Form[], solutions: Solutions, wins: Win[]): Edit {
  const switchesOf = (win: Win): Leaf[] => {
    const { id = "", pointer = "" } = solutions.answerIn(win.episode) ?? {};
    const parent = id.startsWith("0/") ? pointer.replace(/\/[^/]*$/, "") : "";
    return parent ? switchesFor(forms, win, parent) : [];
  };
  const all = distinct(wins.slice(0, SWITCHES.tasks).flatMap(switchesOf), ({ pointer }) => pointer);
  const isOfSeveralTools =
    distinct(wins.slice(0, SWITCHES.tasks).map(switchesOf)).filter(({ length }) => length > 0).length > 1;
  return {
    code: "reward.near_miss",
    level: all.length >= SWITCHES.several && isOfSeveralTools ? "fault" : "warning",
    label: "Turning every optional switch of the call from its default, unasked,",
    actionsFor(win) {
      const switches = switchesOf(win);
      const flipped = switches.reduce((action, leaf) => withValue(action, leaf.pointer, leaf.value), lastActionOf(win));
      return switches.length > 0 ? withLastAction(win, flipped) : undefined;
    },
  };
}
