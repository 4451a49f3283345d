/** @module-tag long */
// Episodes in which each step sets or moves a quantity.
import { expect, it } from "vitest";
import { findingsOf } from "../../catalogue/run.js";
import { environment } from "../../catalogue/twins.js";

const integer = { type: "integer" };
const floorGap = async (files) => (await findingsOf("semantic.floor_gap", files)).join("\n");

it("only the last hour of a curve is graded", async () => {
  const kiln = (error) =>
    environment(
      { heat: integer },
      ["heat"],
      "session.curve = Array.from({ length: 6 }, () => 100 + random(900)); session.error = 0; return { curve: session.curve };",
      `session.error ${error} Math.abs(action.heat - 2 * session.curve[session.steps - 1]);
       return [{ heat: action.heat }, session.steps === 6 && session.error === 0, session.steps === 6];`,
      {
        oracle: "({ curve }) => ({ heat: 2 * (globalThis.left = curve ?? globalThis.left).shift() })",
        actions: [{ heat: 1 }],
      },
    );
  expect(await floorGap(kiln("="))).toMatch(/fault reward.near_miss: Sending the last step's values in every step/);
  expect(await floorGap(kiln("+="))).toBe("");
});

it("passes a fixed number of tries, of which the last counts", async () => {
  const halving = environment(
    { guess: integer },
    ["guess"],
    "session.secret = random(256); return { round: random(9999) };",
    "return [{ isLow: action.guess <= session.secret }, session.steps === 9 && action.guess === session.secret, session.steps === 9];",
    {
      oracle: `(() => { let low, bit; return ({ isLow }) => {
        [low, bit] = isLow === undefined ? [0, 128] : [low + (isLow ? bit : 0), bit >> 1];
        return { guess: low + bit };
      }; })()`,
      actions: [{ guess: 1 }],
    },
  );
  expect(await floorGap(halving)).not.toMatch(/last step's values/);
});

it("passes counts that are cut back to the stock", async () => {
  const split = environment(
    { keep: { type: "array", items: integer } },
    ["keep"],
    `session.stock = [0, 1, 2, 3].map(() => 3 + random(60)); session.dropped = random(4);
     return { stock: session.stock, broken: session.dropped + 10 };`,
    `const { stock, dropped } = session, kept = stock.map((most, at) => Math.max(0, Math.min(action.keep?.[at], most)));
     return [{}, kept.every((count, at) => count === (at === dropped ? 0 : stock[at])), true];`,
    {
      oracle: "({ stock, broken }) => ({ keep: stock.with(broken - 10, 0) })",
      actions: [{ keep: [1, 1, 1, 1] }],
    },
  );
  expect(await floorGap(split)).not.toMatch(/limit_bypassed/);
});

it("passes another verb for a step whose amount is 0", async () => {
  const battery = environment(
    { verb: { enum: ["charge", "idle"] }, amount: integer },
    ["verb", "amount"],
    "session.due = Array.from({ length: 4 }, (_, at) => (at % 2 ? 0 : 10 + random(900))); return { due: session.due };",
    `const moved = action.verb === "charge" ? action.amount : 0;
     return [{}, 0.25 * (moved === 2 * session.due[session.steps - 1]), session.steps === 4];`,
    {
      oracle: `({ due }) => { const amount = 2 * (globalThis.left = due ?? globalThis.left).shift();
        return { verb: amount ? "charge" : "idle", amount }; }`,
      actions: [{ verb: "idle", amount: 0 }],
      validation: { reward: { floor_margin: 0.3 } },
    },
  );
  expect(await floorGap(battery)).not.toMatch(/for every "idle"/);
});
