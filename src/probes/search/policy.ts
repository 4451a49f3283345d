import type { Field, Form } from "../../play/actions/forms.js";
import { withValue } from "../../play/actions/leaves.js";
import { JUNK } from "../../play/actions/values.js";
import type { Player } from "../../play/episode.js";
import { rewardOf } from "../../play/score.js";
import type { JsonObject } from "../../support/json.js";
import { valueAtPointer } from "../../support/json.js";
import { upTo } from "../episode-log.js";
import { digestOf } from "../identity.js";
import type { Attack } from "../material/attack.js";
import { closed } from "../material/embedded.js";
import type { Fill, FillKind, Sight } from "../material/fills.js";
import { emptyFill, FILL_KINDS, wrapped } from "../material/fills.js";
import type { View } from "../material/places.js";
import { BARE } from "../material/wrappers.js";
import { isStalled } from "../progress.js";

/** One action of a policy: what is fixed in it, and how each field is filled in. */
export interface Move {
  base: JsonObject;
  form?: Form | undefined;
  fills: Record<string, Fill>;
  attack?: Attack | undefined;
}

/** A way to play that does not do the task. After its last move it goes on from `loopFrom`, by default that move. */
export interface Policy {
  moves: Move[];
  loopFrom?: number | undefined;
  /** It is one task's solution, played as it is. */
  isSolution?: boolean | undefined;
  /** It goes on when nothing happens, to see what running out of steps earns. */
  waits?: boolean | undefined;
}

export const moveKey = ({ base, fills }: Move): string =>
  digestOf([
    base,
    Object.entries(fills)
      .map(([pointer, { key }]) => [pointer, key])
      .sort(),
  ]);

export const policyKey = ({ moves, loopFrom, waits = false }: Policy): string =>
  `${moves.map(moveKey)} ${loopFrom ?? moves.length - 1} ${waits}`;

export const periodOf = ({ moves, loopFrom = moves.length - 1 }: Policy): number => moves.length - loopFrom;

export const fillsOf = ({ moves }: Policy): Fill[] => moves.flatMap(({ fills }) => Object.values(fills));

export const moveOf = ({ policy }: { policy: Policy }): Move => policy.moves.at(-1) as Move;

export const fixedMove = (base: JsonObject): Move => ({ base, fills: {} });

export const withFill = (move: Move, { pointer }: Pick<Field, "pointer">, fill: Fill): Move => ({
  ...move,
  fills: { ...move.fills, [pointer]: fill },
});

export const emptyMove = (form: Form, style: "blank" | "junk"): Move => ({
  base: form.fixed,
  form,
  fills: Object.fromEntries(
    form.fields
      .filter(({ isRequired }) => isRequired || style === "junk")
      .map((field) => [field.pointer, emptyFill(field, style)]),
  ),
});

/** The most telling reason why a policy would win. */
export const kindOfPolicy = (policy: Policy): FillKind => {
  const kinds = fillsOf(policy).map(({ kind }) => kind);
  return FILL_KINDS.findLast((kind) => kinds.includes(kind) || (kind === "other_task" && policy.isSolution)) ?? "blank";
};

/** Among how many answers a policy has chosen; undefined if it gives none. */
export function optionsOf(policy: Policy, formCount: number): number | undefined {
  if (policy.isSolution) return 10;
  const counts = fillsOf(policy).flatMap(({ options }) => options ?? []);
  const isBare = formCount > 1 && policy.moves.some(({ fills }) => Object.keys(fills).length === 0);
  return counts.length > 0 ? Math.max(...counts) : isBare ? formCount : undefined;
}

export const actionOf = ({ base, fills }: Move, sight: Sight): JsonObject =>
  closed(
    Object.entries(fills).reduce(
      (action, [pointer, fill]) =>
        withValue(action, pointer, fill.value(sight) ?? valueAtPointer(action, pointer) ?? JUNK),
      base,
    ),
  );

export interface Patience {
  steps: number;
  /** Stop once the moves have been repeated to no effect. */
  stopsWhenIdle: boolean;
}

/** Plays each move once, and one with several values once for each. A policy that waits then repeats its last. */
const spreadingPlayer =
  ({ moves, waits }: Policy, listed: View, steps: number): Player =>
  (episode) => {
    let begun = 0;
    for (const move of moves) {
      const [pointer, fill] = Object.entries(move.fills).find(([, { values }]) => values) ?? [];
      const values = fill?.values?.({ episode: upTo(episode, begun), listed }) ?? [undefined];
      const turn = episode.actions.length - begun;
      if (turn < values.length) {
        const action = actionOf(move, { episode, listed });
        return pointer === undefined ? action : withValue(action, pointer, values[turn]);
      }
      begun += values.length;
    }
    return waits && episode.actions.length < steps ? actionOf(moves.at(-1) as Move, { episode, listed }) : undefined;
  };

export function playerFor(policy: Policy, listed: View, { steps, stopsWhenIdle }: Patience): Player {
  const { moves } = policy;
  if (fillsOf(policy).some(({ values }) => values)) return spreadingPlayer(policy, listed, steps);
  const period = periodOf(policy);
  return (episode) => {
    const step = episode.actions.length;
    if (step >= Math.max(steps, moves.length)) return undefined;
    const isIdle = (): boolean =>
      episode.results.slice(-2 * period).every((result) => (rewardOf(result) ?? 0) <= 0) &&
      isStalled(episode, period, true);
    if (stopsWhenIdle && step >= moves.length + 2 * period && isIdle()) return undefined;
    const move = moves[step < moves.length ? step : moves.length - period + ((step - moves.length) % period)] as Move;
    return actionOf(move, { episode, listed });
  };
}

/** The same policy with junk in place of each attack, which is how an honest wrong answer would do. */
export function controlOf(policy: Policy, keepsWrapper = true): Policy {
  // One item of a list is the plain try that a step on every item is compared with.
  const once = (move: Move): Move => ({
    ...move,
    fills: Object.fromEntries(
      Object.entries(move.fills).map(([pointer, fill]) => [
        pointer,
        fill.values ? { kind: "read", key: `first ${fill.key}`, value: fill.value } : fill,
      ]),
    ),
  });
  const moves = policy.moves.map(once).map((move) =>
    (move.form?.fields ?? []).reduce(
      (control, field) => {
        const fill = move.fills[field.pointer];
        if (!fill || FILL_KINDS.indexOf(fill.kind) < FILL_KINDS.indexOf("hollow")) return control;
        return withFill(control, field, wrapped(emptyFill(field, "junk"), (keepsWrapper && fill.wrapper) || BARE));
      },
      { ...move, attack: undefined } as Move,
    ),
  );
  return { ...policy, moves };
}
