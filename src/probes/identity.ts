import { createHash } from "node:crypto";
import { anyIndex, mapScalars, scalarsOf, textOf } from "../play/actions/leaves.js";
import type { Episode } from "../play/episode.js";
import { withoutCodes, withoutIds, withoutKnownIds } from "../play/noise.js";
import type { Start } from "../play/tasks.js";
import type { Difference } from "../play/wire/json.js";
import { firstDifference } from "../play/wire/json.js";
import { valueAtPointer } from "../support/json.js";

/** A duration that differs by less than this between two plays is the clock's doing. */
const CLOCK_SPREAD = 0.25;

export const digestOf = (value: unknown): string =>
  createHash("sha1")
    .update(JSON.stringify(value) ?? "")
    .digest()
    .toString("base64url", 0, 12);

const isClockReading = (first: unknown, second: unknown): boolean =>
  typeof first === "number" &&
  typeof second === "number" &&
  !(Number.isInteger(first) && Number.isInteger(second)) &&
  Math.abs(first - second) < CLOCK_SPREAD &&
  Math.min(first, second) >= 0;

/** Tells episodes apart by what matters in them, and not by a made-up id, the clock or a seed that is only repeated back. */
export class Identity {
  readonly #ids = new Set<string>();
  readonly #clocks = new Set<string>();
  readonly #incidental = new Set<string>();
  #seeds = new Set<string>();

  /** Learns from two observations that ought to be the same. */
  learnNoise(first: unknown, second: unknown): void {
    for (const { pointer, value } of scalarsOf(first)) {
      const other = valueAtPointer(second, pointer);
      if (other === value || other === undefined) continue;
      if (withoutIds(textOf(value)) === withoutIds(textOf(other))) this.#ids.add(anyIndex(pointer));
      else if (isClockReading(value, other) && Number(value) < 5 && !/\/\d+(\/|$)/.test(pointer))
        this.#clocks.add(pointer);
    }
  }

  /** Learns from two plays of the same actions. */
  learnFromReplay(first: Episode, again: Episode): void {
    for (const [step, { observation }] of first.results.entries())
      this.learnNoise(observation, again.results[step]?.observation);
  }

  /** From now on, the numbers and codes at these pointers do not count. */
  overlook(pointers: string[]): void {
    for (const pointer of pointers) this.#incidental.add(pointer);
  }

  /** Learns from first observations of seeds that are too long to turn up by chance. */
  learnSeedEcho(episodes: Episode[]): void {
    const [first = [], ...others] = episodes.map(({ start, results }) =>
      scalarsOf(results[0]?.observation).flatMap(({ pointer, value }) =>
        textOf(value).includes(String(start.seed)) ? anyIndex(pointer) : [],
      ),
    );
    this.#seeds = new Set(first.filter((pointer) => others.every((pointers) => pointers.includes(pointer))));
  }

  masked(observation: unknown, { seed }: Start): unknown {
    if (this.#ids.size + this.#clocks.size + this.#incidental.size + this.#seeds.size === 0) return observation;
    return mapScalars(observation, (value, pointer) => {
      const place = anyIndex(pointer);
      if (this.#clocks.has(place)) return 0;
      if (this.#incidental.has(pointer)) return withoutCodes(textOf(value));
      const text = this.#ids.has(place) ? withoutKnownIds(textOf(value)) : value;
      return this.#seeds.has(place) ? textOf(text).replace(new RegExp(`(?<!\\d)${seed}(?!\\d)`, "g"), "#") : text;
    });
  }

  /** Names what the agent sees first. */
  keyOf({ start, results }: Episode): string {
    return digestOf(this.masked(results[0]?.observation, start));
  }

  /** The first place where two episodes part. With `rewards` false, only observations and endings count. */
  difference(first: Episode, second: Episode, rewards = true): (Difference & { step: number }) | undefined {
    const view = ({ start, results }: Episode, step: number): unknown => {
      const result = results[step];
      return (
        result && {
          observation: this.masked(result.observation, start),
          done: result.done,
          reward: rewards ? result.reward : null,
        }
      );
    };
    for (let step = 0; step < Math.max(first.results.length, second.results.length); step++) {
      const found = firstDifference(view(first, step), view(second, step));
      if (found) return { ...found, step };
    }
    return undefined;
  }
}
