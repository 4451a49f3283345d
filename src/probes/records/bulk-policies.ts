// Policies that treat all records of a list alike, with fewer verbs than the oracle uses, or with others.

import { distinct, mapScalars, textOf } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import { type JsonObject, showValue } from "../../support/json.js";
import { numberIn, withNumber } from "../answers/mutants.js";
import type { Attack } from "../material/attack.js";
import { spreadAt } from "../search/every-item.js";
import type { Exploration } from "../search/explore.js";
import type { Move, Policy } from "../search/policy.js";
import { commandOf, opposites } from "../search/verbs.js";
import type { Win } from "../study.js";

const LIMITS = { verbs: 6, unused: 12, last: 2 };

const labelled = (move: Move, label: string): Move => ({ ...move, attack: { ...(move.attack as Attack), label } });

/** They start from a win in which each step that names a record is taken for all of them. */
export function bulkPolicies(exploration: Exploration, { moves }: Policy, wins: Win[]): Policy[] {
  const { forms } = exploration;
  const verbIn = ({ base }: Move): string => commandOf(forms, base);
  const start = moves.findIndex(({ attack }) => attack);
  const [before, ending] = [moves.slice(0, start), moves.slice(-1)];
  const own = distinct(
    moves.filter(({ attack }) => attack),
    verbIn,
  ).slice(-LIMITS.verbs);
  const used = new Set(wins.flatMap(({ episode }) => episode.actions.map((action) => commandOf(forms, action))));
  const zeroed = (action: JsonObject): JsonObject =>
    mapScalars(action, (value) => (numberIn(value) === undefined ? value : withNumber(value, 0))) as JsonObject;
  const withOtherVerbs = (move: Move): Move[] =>
    opposites(exploration, move.base)
      .map((change) => change(zeroed(move.base)))
      .filter((base) => textOf(base).includes(JUNK) && !used.has(commandOf(forms, base)))
      .map((base) => spreadAt(move, base));
  const unused = distinct(own.slice(-LIMITS.last).reverse().flatMap(withOtherVerbs), verbIn);
  const alone = [...(own.length > 1 ? own : []), ...unused.slice(0, LIMITS.unused)].map((move) => ({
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
