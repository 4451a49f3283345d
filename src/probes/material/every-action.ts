import type { Field, Form } from "../../play/actions/forms.js";
import { withValue } from "../../play/actions/leaves.js";
import type { JsonObject } from "../../support/json.js";

const MOST = 9;

/** Every way to give these fields of an action one of their choices; none if there are more than `most`. */
export function everyChoice(action: JsonObject, fields: Field[], most: number): JsonObject[] {
  const count = fields.reduce((so, { choices }) => so * choices.length, 1);
  if (count === 0 || count > most) return [];
  return fields.reduce(
    (all, { pointer, choices }) => all.flatMap((one) => choices.map((choice) => withValue(one, pointer, choice))),
    [action],
  );
}

/** Empty unless there are few, and the schema lists them all. */
export function everyAction(forms: Form[], most = MOST): JsonObject[] {
  const each = forms.map(({ fixed, fields }) => everyChoice(fixed, fields, most));
  const all = each.flat();
  return each.every(({ length }) => length > 0) && all.length <= most ? all : [];
}
