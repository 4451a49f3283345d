import fc from "fast-check";
import { expect, it } from "vitest";
import { taskResults } from "../../src/play/stored-run/task-results.js";
import { summarise } from "../../src/rollout/summary.js";
import { confidenceInterval, differenceInterval, histogram, passAtK, tQuantile } from "../../src/support/statistics.js";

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

it("the interval of paired differences is Student's, even where they are 0 and 1", () => {
  expect(differenceInterval([1, 0, 0, 0])).toEqual(near(-0.5456, 1.0456, "student-t"));
  expect([differenceInterval([1]), differenceInterval([1, 1])]).toEqual([null, null]);
});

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

function summaryOf(rewardsByTask, scoring = {}) {
  const outcomes = rewardsByTask.flatMap((rewards, seed) =>
    rewards.map((reward) => ({
      task: { seed },
      key: String(seed),
      seed,
      truncatedBy: [],
      failed: reward === "failed",
      reward: reward === "failed" ? null : reward,
    })),
  );
  const whole = { range: [0, 1], passReward: 1, isEval: false, ...scoring };
  return summarise(taskResults(outcomes, whole), whole);
}

it("a missing reward is left out of training figures, and is the lowest in an evaluation", () => {
  const rewards = [
    [1, null],
    [-1, 1],
  ];
  expect(summaryOf(rewards).reward).toMatchObject({ episodes: 3, mean: 1 / 3, pass_at_k: { 1: 0.75 } });
  expect(summaryOf(rewards, { isEval: true, passReward: -1 }).reward).toMatchObject({
    episodes: 4,
    mean: 0,
    missing_counts_as: -1,
    pass_at_k: { 1: 0.75, 2: 1 },
  });
});

it("an interval holds the mean, and stays within the reward's range", () => {
  expect(
    summaryOf([
      [1, 1],
      [0, 0],
    ]).reward.interval,
  ).toMatchObject({ low: 0, high: 1 });
  const rewards = fc.array(
    fc.integer({ min: -8, max: 12 }).map((n) => n / 4),
    { minLength: 1, maxLength: 4 },
  );
  fc.assert(
    fc.property(fc.array(rewards, { minLength: 2 }), (byTask) => {
      const { mean, interval } = summaryOf(byTask, { range: [-2, 3] }).reward;
      const ordered = [-2, interval.low, mean, interval.high, 3];
      expect(ordered).toEqual(ordered.toSorted((a, b) => a - b));
    }),
    { seed: 9 },
  );
});

it("rewards that differ give a gradient whether or not they pass, and a failure gives none", () => {
  const byTask = [
    [1, 1],
    [0, 0],
    [0.25, 0.5],
    [0, 1],
    [1, 1, "failed"],
    [0, "failed"],
    [0.1 + 0.2, 0.3],
  ];
  expect(summaryOf(byTask, { isEval: true })).toMatchObject({
    groups: { count: 6, agreeing: 4 },
    difficulty: { "too-easy": 2, "too-hard": 2, "worth-training": 2 },
  });
  expect(summaryOf([[1], [0]])).toMatchObject({ groups: null, difficulty: null });
});
