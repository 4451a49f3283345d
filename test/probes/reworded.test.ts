import { expect, it } from "vitest";
import { findReworded } from "../../src/probes/sweep/reworded.js";

/** A sweep of `[question, answer]` rows in each split. */
function sweepOf(splits) {
  const all = Object.entries(splits).flatMap(([group, rows]) =>
    rows.map(([question, answer], index) => ({ name: `${group}/${index}`, group, seen: question, answer })),
  );
  const wins = all.map(({ name, seen }) => ({ task: { name }, episode: { results: [{ observation: { seen } }] } }));
  return { rows: all, wins, samples: [] };
}
const rows = (from, count, make) => Array.from({ length: count }, (_, at) => make(from + at));
const sums = (n) => [`What is ${n} plus ${n * 7}?`, `${n * 8}`];

it("lists the test tasks that reword a training task", () => {
  const reworded = rows(20, 4, (n) => [`Add ${n * 7} apples to ${n} apples.`, `${n * 8}`]);
  const found = findReworded(sweepOf({ train: rows(10, 60, sums), test: [...reworded, ...rows(500, 6, sums)] }));
  expect(found.tasks).toEqual(["test/0", "test/1", "test/2", "test/3"]);
});

it("passes the same numbers with another answer", () => {
  const products = rows(20, 10, (n) => [`What is ${n} times ${n * 7}?`, `${n * n * 7}`]);
  expect(findReworded(sweepOf({ train: rows(10, 60, sums), test: products }))).toBeUndefined();
});

it("passes a match that is as common within the training split", () => {
  const story = (n) => [`Does ${"ab".repeat(n)} have 2 or 3 sorts of letter?`, "2"];
  expect(findReworded(sweepOf({ train: rows(1, 60, story), test: rows(100, 10, story) }))).toBeUndefined();
});

it("finds tasks that were reworded before the split, and passes those that share small numbers by chance", () => {
  const worded = (draw) =>
    rows(0, 400, (n) => {
      const [a, b, c] = draw(n >> 2);
      return [`${["Find", "Give", "State", "Work out"][n % 4]} ${a} times ${b}, plus ${c}.`, `${a * b + c}`];
    });
  const split = (all) => sweepOf({ train: all.filter((_, n) => n % 5), test: all.filter((_, n) => n % 5 === 0) });
  expect(
    findReworded(split(worded((n) => [100 + n, 300 + ((n * 37) % 101), 500 + ((n * 53) % 103)]))).tasks,
  ).toHaveLength(80);
  expect(
    findReworded(split(worded((n) => [2 + (n % 5), 10 + (Math.floor(n / 5) % 5), 20 + Math.floor(n / 25)]))),
  ).toBeUndefined();
});
