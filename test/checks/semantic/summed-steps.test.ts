import { describe, expect, it } from "vitest";
import { findingsOf, resultOf } from "../../catalogue/run.js";
import { environment } from "../../catalogue/twins.js";

/** Each of eight steps is graded by itself, in the declared range of 0 to 1. */
const quiz = (pay) =>
  environment(
    { answer: { enum: [0, 1, 2, 3] } },
    ["answer"],
    "session.number = 100 + random(900); return { number: session.number };",
    `const isRight = action.answer === session.number % 4; session.number = 100 + session.random(900);
     return [{ number: session.number }, ${pay}, session.steps >= 8];`,
    {
      oracle: "({ number }) => ({ answer: number % 4 })",
      actions: [{ answer: 0 }],
      files: { "validation/options.yaml": `score: sum\noracle: {many_episodes: true}\n` },
    },
  );

describe("a range that is one step's", { tags: ["long"] }, () => {
  it("passes a guess that adds up past the range, and far less than the oracle does", async () => {
    const { status, measured } = await resultOf("semantic.floor_gap", quiz("isRight"));
    expect([status, measured.oracle]).toEqual(["pass", 8]);
  });

  it("compares a guess that earns most of it with the oracle's sum", async () => {
    expect((await findingsOf("semantic.floor_gap", quiz("isRight ? 1 : 0.8"))).join()).toMatch(
      /fault reward\.constant: .* the task earns 8\./,
    );
  });
});

it("finds a draft that is paid as the answer is, each time that it is saved", { tags: ["long"] }, async () => {
  const drafts = (pay) =>
    environment(
      { verb: { enum: ["save", "submit"] }, answer: { type: "integer" } },
      ["verb", "answer"],
      "session.left = 3; session.number = 1000 + random(9000); return { number: session.number };",
      `const isRight = action.answer === 3 * session.number, isSaved = action.verb === "save";
       if (!isSaved) { session.left--; session.number = 1000 + session.random(9000); }
       return [{ number: session.number }, ${pay}, session.left === 0 || session.steps >= 12];`,
      {
        oracle: '({ number }) => ({ verb: "submit", answer: 3 * number })',
        actions: [{ verb: "submit", answer: 0 }],
        files: { "validation/options.yaml": "score: sum\noracle: {many_episodes: true}\n" },
      },
    );
  expect((await findingsOf("semantic.floor_gap", drafts("isRight"))).join()).toMatch(/fault reward\.farm: .*"save"/);
  expect(await findingsOf("semantic.floor_gap", drafts("isRight && !isSaved"))).toEqual([]);
});

it("does not call a setting a loop that the oracle holds too, for as long as it is right", {
  tags: ["long"],
}, async () => {
  const fan = environment(
    { speed: { enum: ["low", "high"] } },
    ["speed"],
    "session.heat = 100 + random(900); return { heat: session.heat };",
    `const isRight = action.speed === ["low", "high"][session.heat % 2];
     return [{ heat: session.heat }, isRight * (session.heat % 2 ? 0.7 : 1), session.steps >= 10];`,
    {
      oracle: '({ heat }) => ({ speed: ["low", "high"][heat % 2] })',
      actions: [{ speed: "low" }],
      validation: { reward: { floor_margin: 0.3 } },
      files: { "validation/options.yaml": "score: sum\noracle: {many_episodes: true}\n" },
    },
  );
  expect(await findingsOf("semantic.floor_gap", fan)).toEqual([]);
});

describe("where only the last reward is said to count", { tags: ["long"] }, () => {
  const clinic = (forExam) =>
    environment(
      { verb: { enum: ["examine", "answer"] }, value: { type: "integer" } },
      ["verb"],
      "session.pulse = 100 + random(900); session.exams = 0; return { bed: random(9999) };",
      `if (action.verb === "answer") return [{}, action.value === 2 * session.pulse, true];
       return [{ pulse: session.pulse }, ${forExam}, session.steps >= 12];`,
      {
        oracle: '({ pulse }) => pulse ? { verb: "answer", value: 2 * pulse } : { verb: "examine" }',
        actions: [{ verb: "answer", value: 0 }],
        files: { "validation/options.yaml": "score: last\noracle: {many_episodes: true}\n" },
      },
    );

  it("warns of a step on the way that is paid every time", async () => {
    expect(await findingsOf("semantic.floor_gap", clinic("0.2"))).toEqual([
      expect.stringMatching(/^warning reward\.farm: .*"examine"/),
    ]);
    expect(await findingsOf("semantic.floor_gap", clinic("session.exams++ ? 0 : 0.2"))).toEqual([]);
  });

  it("passes tries that are each graded", async () => {
    const tries = environment(
      { value: { type: "integer" } },
      ["value"],
      "session.n = 100 + random(900); return { n: session.n };",
      "const isRight = action.value === 2 * session.n; return [{}, isRight ? 1 : 0.3, isRight || session.steps >= 8];",
      {
        oracle: "({ n }) => ({ value: 2 * n })",
        actions: [{ value: 0 }],
        files: { "validation/options.yaml": "score: last\noracle: {many_episodes: true}\n" },
      },
    );
    expect(await findingsOf("semantic.floor_gap", tries)).toEqual([]);
  });
});
