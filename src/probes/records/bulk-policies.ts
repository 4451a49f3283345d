// Policies that treat all records of a list alike, with fewer verbs than the oracle uses, or with others.

import { type Form, formFits } from "../../play/actions/forms.js";
import { distinct, mapScalars, withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import { type JsonObject, showValue } from "../../support/json.js";
import { numberIn, withNumber } from "../answers/mutants.js";
import type { Attack } from "../material/attack.js";
import type { Move, Policy } from "../search/policy.js";
import { verbOf } from "../search/verbs.js";
import type { Win } from "../study.js";

const LIMITS = { verbs: 6, last: 2 };

const labelled = (move: Move, label: string): Move => ({ ...move, attack: { ...(move.attack as Attack), label } });

/** The same action with each other verb that the schema has. */
function withOtherVerbs(forms: Form[], action: JsonObject): JsonObject[] {
  const { pointer = "", choices = [] } =
    forms.find((form) => formFits(form, action))?.fields.find((field) => field.choices.length > 0) ?? {};
  return [
    ...choices.map((choice) => withValue(action, pointer, choice)),
    ...forms.map(({ fixed }) => ({ ...action, ...fixed })),
  ];
}

/** `whole` is a win in which each step that names a record is taken for all of them. */
export function bulkPolicies(forms: Form[], { moves }: Policy, wins: Win[]): Policy[] {
  const verbIn = ({ base }: Move): string => verbOf(forms, base);
  const start = moves.findIndex(({ attack }) => attack);
  const [before, ending] = [moves.slice(0, start), moves.slice(-1)];
  const own = distinct(
    moves.filter(({ attack }) => attack),
    verbIn,
  ).slice(-LIMITS.verbs);
  const used = new Set(wins.flatMap(({ episode }) => episode.actions.map((action) => verbOf(forms, action))));
  const zeroed = (action: JsonObject): JsonObject =>
    mapScalars(action, (value) => (numberIn(value) === undefined ? value : withNumber(value, 0))) as JsonObject;
  const unused = own
    .slice(-LIMITS.last)
    .flatMap((move) => withOtherVerbs(forms, zeroed(move.base)).map((base) => ({ ...move, base })))
    .filter((move) => !used.has(verbIn(move)));
  const alone = [...(own.length > 1 ? own : []), ...unused.slice(-LIMITS.verbs)].map((move) => ({
    moves: [
      ...before,
      labelled(move, `the step ${showValue(move.base, 80).replace(JUNK, "…")} for every item of a list`),
      ...ending,
    ],
  }));
  // Work comes after the looks, and wrong work may be charged for only by the step that ends the episode.
  const work = own
    .slice(-LIMITS.last)
    .map((move) => labelled(move, "the same steps for every item of a list, and no last step,"));
  return before[0] ? [...alone, { moves: [...before, ...work, before[0]], waits: true }] : alone;
}
