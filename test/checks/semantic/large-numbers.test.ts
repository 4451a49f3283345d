import { expect, it } from "vitest";
import { findingsOf } from "../../catalogue/run.js";
import { task } from "../../catalogue/twins.js";

it("warns of tasks that lose to the formula which wins the others", { tags: ["long"] }, async () => {
  const seats = task(
    `const [rows, each, empty, extra] = [12 + random(30), 14 + random(30), 5 + random(80), 5 + random(50)];
     return [{ question: rows + " rows of " + each + " seats, " + empty + " empty and " + extra + " standing. How many came?" }, rows * each - empty + extra];`,
  );
  const warnings = async (grade) =>
    (await findingsOf("semantic.oracle_max", seats(grade), 20_000)).filter((line) => line.includes("oracle.loses"));
  expect(await warnings('answer.replace(",", "") === gold.toLocaleString("en")')).toEqual([
    expect.stringMatching(/^warning/),
  ]);
  expect(await warnings("answer === String(gold)")).toEqual([]);
});

it("warns of an answer that is refused for the commas which the task uses", { tags: ["long"] }, async () => {
  const rent = (written) =>
    task(
      `const rent = 1100 + random(4000), months = 2 + random(30);
       return [{ question: "Rent is " + ${written} + " for each of " + months + " months. How much in all?" }, rent * months];`,
      '({ question }) => String(question.replace(",", "").match(/\\d+/g).reduce((a, b) => a * b))',
    )("Number(answer) === gold");
  const warnings = async (written) => (await findingsOf("semantic.oracle_max", rent(written))).join();
  expect(await warnings('rent.toLocaleString("en")')).toMatch(/^warning oracle.form_refused: .*commas/);
  expect(await warnings("rent")).toBe("");
});
