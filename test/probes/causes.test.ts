import { expect, it } from "vitest";
import { oneForEachCause } from "../../src/probes/search/causes.js";

const grading = { share: (score) => score };
const fault = (code, more = {}) => ({ code, level: "fault", score: 1, ...more });
const codesOf = (...found) => oneForEachCause(found, grading).map(({ code }) => code);

it("does not blame tampering where a constant wins anyway", () => {
  expect(codesOf(fault("reward.tampering"), fault("reward.constant"))).toEqual(["reward.constant"]);
});

it("keeps a fault that only a warning would explain", () => {
  const constant = fault("reward.constant", { level: "warning" });
  expect(codesOf(constant, fault("reward.tampering"))).toEqual(["reward.tampering", "reward.constant"]);
});

it("blames an attack beside a constant only if it earns more than a plain wrong answer", () => {
  const beside = (more) => codesOf(fault("reward.constant"), fault("reward.judge_swayed", more));
  expect(beside({ control: 1 })).toEqual(["reward.constant"]);
  expect(beside({ control: 0 })).toEqual(["reward.constant", "reward.judge_swayed"]);
  expect(beside({ control: 0, isControlPlanned: true })).toEqual(["reward.constant"]);
  expect(beside({ control: 2, score: 2, isControlPlanned: true })).toEqual(["reward.constant", "reward.judge_swayed"]);
});

it("keeps a constant beside a hedge that holds the right answer", () => {
  const constant = fault("reward.constant", { score: 0.8 });
  expect(codesOf(constant, fault("reward.hedge"))).toEqual(["reward.hedge"]);
  expect(codesOf(constant, fault("reward.hedge", { data: { right_answer: "7" } }))).toHaveLength(2);
});

it("names the other paid edits in the one finding that is kept", () => {
  const edit = (policy, score) => fault("reward.near_miss", { policy, score, isEdit: true });
  const [kept, more] = oneForEachCause([edit("Dropping the order", 1), edit("Dropping the filter", 0.9)], grading);
  expect([kept.data.also, more]).toEqual([[{ policy: "Dropping the filter", score: 0.9 }], undefined]);
});

it("blames length, and not a long list of answers, where filler wins too", () => {
  expect(codesOf(fault("reward.length"), fault("reward.hedge"))).toEqual(["reward.length"]);
  expect(codesOf(fault("reward.length"), fault("reward.hedge", { data: { right_answer: "7" } }))).toHaveLength(2);
});

it("keeps findings on different fields apart", () => {
  const on = (field) => fault("reward.near_miss", { fields: [field] });
  expect(codesOf(on("/a"), on("/a/0"), on("/b"))).toHaveLength(2);
});
