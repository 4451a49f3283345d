// What an action does, apart from what it does it to.

import { type Form, formFits } from "../../play/actions/forms.js";
import { isProse, textOf, textsOf, withValue } from "../../play/actions/leaves.js";
import { emptyAction, JUNK } from "../../play/actions/values.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { interleaved } from "../ordering.js";
import type { Exploration } from "./explore.js";

/** The same for all calls of one tool. */
export function verbOf(forms: Form[], action: JsonObject): string {
  const form = forms.find((one) => formFits(one, action));
  const isOneOfSeveral = forms.some(({ fixed }) => textOf(fixed) !== textOf(form?.fixed));
  const verb = isOneOfSeveral ? undefined : form?.fields.find(({ choices }) => choices.length > 0);
  return JSON.stringify([form?.fixed, verb && valueAtPointer(action, verb.pointer)]);
}

/** The same, where a command in a text has its verb in its first word. */
export function commandOf(forms: Form[], action: JsonObject): string {
  const [only = "", more] = textsOf(action);
  return verbOf(forms, action) + (more === undefined ? only.split(/[ (]/)[0] : "");
}

/** Other actions that may undo one: the same with another choice in one field, or with another verb. */
export function opposites(exploration: Exploration, action: JsonObject): ((action: JsonObject) => JsonObject)[] {
  const { forms, material } = exploration;
  const fields = forms.filter((form) => formFits(form, action)).flatMap((form) => form.fields);
  const choices = fields.flatMap(({ pointer, choices, hints, type }) => {
    const own = valueAtPointer(action, pointer);
    const values =
      choices.length > 0
        ? choices
        : typeof own === "number"
          ? [-own, 0]
          : isProse(own)
            ? [JUNK]
            : type === "text"
              ? [...hints, ...material.vocabulary.slice(0, 8)]
              : [];
    return own === undefined
      ? []
      : values.slice(0, 12).map((value) => (one: JsonObject) => withValue(one, pointer, value));
  });
  const verbs = material.vocabulary.slice(0, 12).flatMap((verb) =>
    fields
      .filter(({ pointer }) => /^\w+ \S/.test(textOf(valueAtPointer(action, pointer))))
      .slice(0, 1)
      .map(
        ({ pointer }) =>
          (one: JsonObject) =>
            withValue(one, pointer, textOf(valueAtPointer(one, pointer)).replace(/^\w+/, verb)),
      ),
  );
  const otherForms = forms
    .filter((form) => !formFits(form, action))
    .map(
      (form) => (one: JsonObject) =>
        form.fields.reduce(
          (so, { pointer }) =>
            valueAtPointer(one, pointer) === undefined ? so : withValue(so, pointer, valueAtPointer(one, pointer)),
          emptyAction(form, "blank"),
        ),
    );
  return interleaved([choices, otherForms, verbs]);
}
