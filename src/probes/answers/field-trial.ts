// Changes one field in all of the oracle's steps on one level.

import { distinct, scalarsOf, textOf, withValue } from "../../play/actions/leaves.js";
import type { Episode } from "../../play/episode.js";
import { rewardOf } from "../../play/score.js";
import { type JsonObject, valueAtPointer } from "../../support/json.js";
import { closed, opened } from "../material/embedded.js";
import type { Runner } from "../runner.js";
import type { Study } from "../study.js";
import { type LevelSample, playRewritten } from "./level-samples.js";
import { fieldsOf } from "./new-tasks.js";

type Change = (value: unknown) => unknown;

/** A change that earns all that the oracle does, and a plain wrong value that does not. */
export interface Unchecked {
  code: string;
  /** Completes "Sending …". */
  sent: string;
  won: Episode[];
  lost?: Episode[] | undefined;
  data?: JsonObject;
}

export type Question = (trial: FieldTrial, levels: LevelSample[]) => Promise<Unchecked | undefined>;

export const actionsOf = (levels: LevelSample[]): JsonObject[] =>
  levels.flatMap(({ wins }) => wins.flatMap(({ episode }) => episode.actions.map(opened)));

const valuesIn = (actions: JsonObject[], pointer: string): unknown[] =>
  distinct(actions.map((action) => valueAtPointer(action, pointer)).filter((value) => value !== undefined));

export const valuesAt = (levels: LevelSample[], pointer: string): unknown[] => valuesIn(actionsOf(levels), pointer);

/** The steps that earn over half of what the best step of their episode does. A look earns less. */
const paidActionsOf = ({ wins }: LevelSample): JsonObject[] =>
  wins.flatMap(({ episode: { actions, results } }) => {
    const rewards = results.slice(1).map((result) => rewardOf(result) ?? 0);
    const least = Math.max(0, ...rewards) / 2;
    return actions.filter((_, step) => (rewards[step] ?? 0) > least).map(opened);
  });

export class FieldTrial {
  readonly values: unknown[];
  readonly #paid: JsonObject[];

  constructor(
    readonly study: Study,
    private readonly runner: Runner,
    readonly level: LevelSample,
    readonly pointer: string,
  ) {
    this.values = valuesAt([level], pointer);
    this.#paid = paidActionsOf(level);
  }

  get paidValues(): unknown[] {
    return valuesIn(this.#paid, this.pointer);
  }

  /** Pairs of values between which the oracle chooses, in paid steps that have the same fields. */
  get alternatives(): [unknown, unknown][] {
    return distinct(this.#paid.map(fieldsOf)).flatMap((fields) => {
      const alike = this.#paid.filter((action) => fieldsOf(action) === fields);
      // A step with an amount of 0 does nothing, whatever its verb.
      const values = valuesIn(
        alike.filter((action) => !scalarsOf(action).some(({ value }) => value === 0)),
        this.pointer,
      );
      return values.flatMap((own) =>
        values.filter((other) => other !== own).map((other): [unknown, unknown] => [own, other]),
      );
    });
  }

  /** The episodes that the change applies to, if each earns what the oracle did, or if none does. */
  async #all(change: Change, areWon: boolean): Promise<Episode[] | undefined> {
    const rewrite = (action: JsonObject): JsonObject => {
      const value = valueAtPointer(opened(action), this.pointer);
      const changed = value === undefined ? undefined : change(value);
      return textOf(changed) === textOf(value) ? action : closed(withValue(opened(action), this.pointer, changed));
    };
    const episodes: Episode[] = [];
    for (const win of this.level.wins) {
      const episode = await playRewritten(this.study, this.runner, win, rewrite);
      if (!episode) continue;
      // A refusal says nothing of how a value is graded.
      if (episode.fault || this.study.grading.equals(episode, win.episode) !== areWon) return undefined;
      episodes.push(episode);
    }
    return episodes.length > 0 ? episodes : undefined;
  }

  wins = (change: Change): Promise<Episode[] | undefined> => this.#all(change, true);
  loses = (change: Change): Promise<Episode[] | undefined> => this.#all(change, false);
}
