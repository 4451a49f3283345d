/** @module-tag long */
import { expect, it } from "vitest";
import { describeFaults, resultOf } from "../../catalogue/run.js";
import { servedPackage } from "../../catalogue/served-package.js";

describeFaults("semantic.no_solution_leakage");

it("notes an answer in the state where the seed is ignored", async () => {
  const environment = `{
    reset() { const number = 1000 + Math.floor(Math.random() * 9000); session.gold = String(3 * number); return { observation: { number }, reward: null, done: false }; },
    step: ({ answer }) => ({ observation: {}, reward: Number(answer === session.gold), done: true }),
    state: () => ({ gold: session.gold }),
  }`;
  const files = servedPackage({ environment, oracle: "({ number }) => ({ answer: String(3 * number) })" });
  const { measured } = await resultOf("semantic.no_solution_leakage", files);
  expect(measured.findings.find(({ code }) => code === "leak.state")?.message).toContain("/gold");
});
