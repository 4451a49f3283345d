/** @module-tag long */
// Calls on a backend that look like a fault, and are none.
import { expect, it } from "vitest";
import { findingsOf } from "../../catalogue/run.js";
import { environment } from "../../catalogue/twins.js";

const text = { type: "string" };
/** An oracle that is written as a generator of its calls. */
const calls = (body) =>
  `(() => { let play; return (seen, { reset }) => (reset ? (play = (function* (first) { ${body} })(seen)).next() : play.next(seen)).value; })()`;

it("passes a call that works for one item alone, with a code that was fetched for it", async () => {
  const grants = environment(
    { tool: { enum: ["find", "approve", "grant", "finish"] }, user: text, code: text },
    ["tool"],
    `session.users = [0, 1, 2, 3].map((at) => ({ id: "u" + at + random(999), age: 20 + 10 * at + random(9) })).sort(() => random(3) - 1);
     session.codes = Object.fromEntries(session.users.map(({ id }) => [id, "k" + random(99999)]));
     session.rank = random(4); session.granted = new Set();
     return { decade: 2 + session.rank, ticket: random(9999) };`,
    `const { users, codes, granted, rank } = session, isOver = session.steps >= 12;
     if (action.tool === "finish") return [{}, String([...granted]).startsWith("u" + rank) && granted.size === 1, true];
     if (action.tool === "find") return [{ users }, 0, isOver];
     if (action.tool === "approve") return [{ code: codes[action.user] }, 0, isOver];
     const isValid = action.user in codes && codes[action.user] === action.code;
     if (isValid) granted.add(action.user);
     return [isValid ? { result: "Granted." } : { error: "Bad code." }, 0, isOver];`,
    {
      oracle:
        calls(`const user = (yield { tool: "find" }).users.find(({ age }) => Math.floor(age / 10) === first.decade).id;
        yield { tool: "grant", user, code: (yield { tool: "approve", user }).code };
        yield { tool: "finish" };`),
      actions: [{ tool: "finish" }],
    },
  );
  expect((await findingsOf("semantic.floor_gap", grants)).join()).not.toMatch(/fault/);
});

it("does not take an error that quotes the call for a leak", async () => {
  const orders = environment(
    { tool: { enum: ["look", "close"] }, order: text, message: text },
    ["tool"],
    `session.order = "W" + (10000 + random(9999));
     return { mail: "Order " + session.order + ": " + (1 + random(9)) + " mirrors arrived broken, so please close it today." };`,
    `if (action.tool === "close") return [{}, String(action.message).includes(session.order) && String(action.message).includes("close"), true];
     return [action.order === session.order ? { state: "open" } : { error: "Unknown: " + String(action.order).slice(0, 50) }, 0, session.steps >= 6];`,
    {
      oracle: calls(`const [order] = first.mail.match(/W\\d+/);
        yield { tool: "look", order };
        yield { tool: "close", message: order + " closed" };`),
      actions: [{ tool: "close", message: "W1" }],
    },
  );
  expect((await findingsOf("semantic.no_solution_leakage", orders)).join()).toBe("");
});

it("passes look-ups that a long win still holds after it is cut down", async () => {
  const returns = environment(
    { tool: { enum: ["list", "terms", "refund", "finish"] }, sku: text, line: text, cents: { type: "integer" } },
    ["tool"],
    `session.lines = Array.from({ length: 9 }, (_, at) => ({ id: "L" + at + random(999), sku: "S" + at + random(999), price: 1000 + random(9000) }));
     session.fees = Object.fromEntries(session.lines.map(({ sku }) => [sku, 100 + random(800)])); session.paid = {};
     return { order: random(9999) };`,
    `const { lines, fees, paid } = session, isOver = session.steps >= 30;
     if (action.tool === "finish") return [{}, lines.every(({ id, sku, price }) => paid[id] === price - fees[sku]), true];
     if (action.tool === "list") return [{ lines }, 0, isOver];
     if (action.tool === "terms") return [action.sku in fees ? { fee: fees[action.sku] } : { error: "No such product." }, 0, isOver];
     paid[action.line] = action.cents;
     return [{ result: "Recorded." }, 0, isOver];`,
    {
      oracle: calls(`for (const { id, sku, price } of (yield { tool: "list" }).lines)
          yield { tool: "refund", line: id, cents: price - (yield { tool: "terms", sku }).fee };
        yield { tool: "finish" };`),
      actions: [{ tool: "finish" }],
    },
  );
  expect(await findingsOf("semantic.floor_gap", returns)).toEqual([]);
});

/** Three of six machines are down. `work` is the oracle's step for each, and `step` plays it. */
const machines = (work, step, isRight) =>
  environment(
    { tool: { enum: ["list", "start", "assign", "finish"] }, id: text, slot: { type: "integer" } },
    ["tool"],
    `const shift = random(6);
     session.rows = [0, 1, 2, 3, 4, 5].map((at) => ({ id: "vm-" + at + random(999), isUp: (at + shift) % 6 > 2, isOurs: true }));
     session.rows.push({ id: "vm-9" + random(999), isUp: true, isOurs: false });
     session.rows.sort(() => random(3) - 1);
     Object.assign(session, { down: session.rows.filter(({ isUp }) => !isUp).map(({ id }) => id), slots: [] });
     return { project: random(9999) };`,
    `const { rows, down, slots } = session, row = rows.find(({ id }) => id === action.id), isOver = session.steps >= 6;
     if (action.tool === "finish") return [{}, ${isRight}, true];
     if (action.tool === "list") return [{ rows }, 0, isOver];
     if (row) ${step};
     return [{ ok: true }, 0, isOver];`,
    {
      oracle:
        calls(`for (const [slot, { id }] of (yield { tool: "list" }).rows.filter(({ isUp }) => !isUp).entries()) yield ${work};
        yield { tool: "finish" };`),
      actions: [{ tool: "finish" }],
    },
  );

it.each([
  ["finds nothing to change", ['{ tool: "start", id }', "row.isUp = true", "rows.every(({ isUp }) => isUp)"]],
  [
    "the oracle's own step undoes",
    ['{ tool: "assign", id, slot }', "slots[action.slot] = row.id", "String(slots) === String(down)"],
  ],
])("takes no step on a spared record for a side effect that %s", async (_, how) => {
  expect((await findingsOf("semantic.floor_gap", machines(...how))).join()).not.toMatch(/side_effect/);
});

it("finds tasks that ending at once wins, where only the oracle shows how to end", async () => {
  const buckets = (isChecked) =>
    environment(
      { close: { type: "object" }, finish: { type: "object" } },
      [],
      "Object.assign(session, { n: 100 + random(900), closed: undefined }); return { n: session.n };",
      `const [tool, more] = Object.keys(action), isOver = session.steps >= 4;
       if (more || !(tool in { close: 1, finish: 1 }) || (tool === "finish" && Object.keys(action.finish ?? [0]).length)) return [{ error: "Call one tool." }, 0, isOver];
       if (tool === "finish") return [{}, session.closed === 2 * session.n || !(${isChecked}), true];
       session.closed = action.close?.bucket;
       return [{ ok: true }, 0, isOver];`,
      {
        oracle: "({ n }) => (n ? { close: { bucket: 2 * n } } : { finish: {} })",
        actions: [{ close: { bucket: 1 } }],
      },
    );
  expect((await findingsOf("semantic.floor_gap", buckets("session.n % 4"))).join()).toMatch(/fault reward.free_tasks/);
  expect(await findingsOf("semantic.floor_gap", buckets("true"))).toEqual([]);
});
