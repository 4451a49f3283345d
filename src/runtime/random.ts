/** Random values that follow from the episode's seed, and are the same on every machine. */
export interface Random {
  /** From 0 up to, but not including, 1. */
  float(): number;
  /** From `min` to `max`, both included. */
  int(min: number, max: number): number;
  /** True with this probability. */
  chance(probability: number): boolean;
  pick<Item>(items: readonly Item[]): Item;
  /** A shuffled copy. */
  shuffle<Item>(items: readonly Item[]): Item[];
}

const WORD = 2 ** 32;
const WARM_UP_ROUNDS = 16;

/** The sfc32 generator. Recorded episodes depend on its exact output, so it must never change. */
export function seededRandom(seed: number): Random {
  let a = 0x9e3779b9 | 0;
  let b = (seed % WORD) | 0;
  let c = (seed / WORD) | 0;
  let counter = 1;
  const word = (): number => {
    const sum = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return sum >>> 0;
  };
  for (let round = 0; round < WARM_UP_ROUNDS; round++) word();

  const float = (): number => ((word() >>> 11) * WORD + word()) / 2 ** 53;
  const int = (min: number, max: number): number => {
    if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || min > max) {
      throw new RangeError(`random.int takes two whole numbers, the smaller first; got ${min} and ${max}.`);
    }
    return min + Math.floor(float() * (max - min + 1));
  };
  return {
    float,
    int,
    chance: (probability) => float() < probability,
    pick<Item>(items: readonly Item[]): Item {
      if (items.length === 0) throw new RangeError("random.pick was given an empty list.");
      return items[int(0, items.length - 1)] as Item;
    },
    shuffle<Item>(items: readonly Item[]): Item[] {
      const shuffled = [...items];
      for (let last = shuffled.length - 1; last > 0; last--) {
        const other = int(0, last);
        [shuffled[last], shuffled[other]] = [shuffled[other] as Item, shuffled[last] as Item];
      }
      return shuffled;
    },
  };
}
