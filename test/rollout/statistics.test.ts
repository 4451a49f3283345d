import fc from "fast-check";
import { expect, it } from "vitest";
import { summarise } from "../../src/rollout/summary.js";
import { confidenceInterval, histogram, passAtK, tQuantile } from "../../src/support/statistics.js";

const alone = (rewards) => rewards.map((reward) => [reward]);
const near = (low, high, method) => ({ low: expect.closeTo(low, 3), high: expect.closeTo(high, 3), method });

it.each([
  [1, 12.7062],
  [2, 4.3027],
  [3, 3.1824],
  [9, 2.2622],
  [30, 2.0423],
  [1000, 1.9623],
])("Student's t with %i degrees of freedom is the tables' %f", (freedom, t) => {
  expect(tQuantile(freedom)).toBeCloseTo(t, 4);
});

it.each([
  ["8 wins of 10", alone([1, 1, 1, 1, 1, 1, 1, 1, 0, 0]), near(0.4902, 0.9433, "wilson")],
  ["no win of 10", alone(Array(10).fill(0)), near(0, 0.2775, "wilson")],
  ["10 tasks, each won 4 times", Array(10).fill([1, 1, 1, 1]), near(0.7225, 1, "wilson")],
  // Mean 3, standard error √(2.5 / 5), t 2.7764.
  ["the rewards 1 to 5", alone([1, 2, 3, 4, 5]), near(1.0368, 4.9632, "student-t")],
  ["one task alone", [[1, 2, 3, 4, 5]], near(1.0368, 4.9632, "student-t")],
  [
    "tasks whose means are 1 to 5",
    [1, 2, 3, 4, 5].map((mean) => [mean - 1, mean + 1]),
    near(1.0368, 4.9632, "student-t"),
  ],
  ["one episode", [[1]], null],
])("the interval of %s", (_, byTask, interval) => expect(confidenceInterval(byTask)).toEqual(interval));

it("pass@k is the share of all k-subsets that hold a pass", () => {
  expect(passAtK(10, 3, 5)).toBeCloseTo(1 - 21 / 252, 12);
  const bits = (mask) => mask.toString(2).replaceAll("0", "").length;
  const cases = fc
    .integer({ min: 1, max: 9 })
    .chain((n) => fc.tuple(fc.constant(n), fc.nat(n), fc.integer({ min: 1, max: n })));
  fc.assert(
    fc.property(cases, ([n, passes, k]) => {
      const subsets = [...Array(2 ** n).keys()].filter((mask) => bits(mask) === k);
      expect(passAtK(n, passes, k)).toBeCloseTo(
        subsets.filter((mask) => mask % 2 ** passes).length / subsets.length,
        12,
      );
    }),
    { seed: 9 },
  );
});

it("a histogram counts every reward once, in at most ten bins", () => {
  expect(histogram([1, 0, 1])).toEqual([
    { from: 0, to: 0, count: 1 },
    { from: 1, to: 1, count: 2 },
  ]);
  expect(histogram([...Array(21).keys()]).map(({ count }) => count)).toEqual([2, 2, 2, 2, 2, 2, 2, 2, 2, 3]);
  fc.assert(
    fc.property(
      fc.array(fc.double({ min: -1e12, max: 1e12, noNaN: true }), { maxLength: 60, size: "max" }),
      (rewards) => {
        const bins = histogram(rewards);
        expect(bins.length).toBeLessThanOrEqual(10);
        expect(bins.reduce((total, { count }) => total + count, 0)).toBe(rewards.length);
      },
    ),
    { seed: 9 },
  );
});

it("a missing reward is left out of training figures, and is the lowest in an evaluation", () => {
  const outcomes = [1, null, -1, 1].map((reward, index) => ({ reward, group: index >> 1 }));
  expect(summarise(outcomes, { isEval: false })).toMatchObject({ episodes: 3, mean: 1 / 3, pass_at_k: { 1: 0.75 } });
  expect(summarise(outcomes, { isEval: true, passReward: -1 })).toMatchObject({
    episodes: 4,
    mean: 0,
    missing_counts_as: -1,
    pass_at_k: { 1: 0.75, 2: 1 },
  });
});
