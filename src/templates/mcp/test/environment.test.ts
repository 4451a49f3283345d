import assert from "node:assert/strict";
import { test } from "node:test";
import { environment } from "../src/environment.js";
import { deliveredTotal, type Order } from "../src/orders.js";
import { connect } from "../vendor/openenv.js";

async function play(seed: number, { readsEverything = false, offBy = 0 } = {}) {
  // Given the environment itself, `connect` plays it in this process.
  await using client = await connect(environment);
  const { question } = (await client.reset({ seed })).observation;
  const { orders } = (await client.callTool("list_orders")) as { orders: Order[] };
  const theirs: Order[] = [];
  for (const { id, customer } of orders) {
    if (question.includes(customer)) theirs.push((await client.callTool("get_order", { id })) as Order);
    else if (readsEverything) await client.callTool("get_order", { id });
  }
  const total_cents = deliveredTotal(theirs) + offBy;
  return (await client.step({ type: "call_tool", tool_name: "submit_answer", arguments: { total_cents } })).reward;
}

test("the right total earns the full reward", async () => {
  for (let seed = 0; seed < 50; seed++) assert.equal(await play(seed), 1);
});

test("wasted lookups cost a fifth", async () => {
  assert.equal(await play(7, { readsEverything: true }), 0.8);
});

test("a wrong total pays nothing", async () => {
  assert.equal(await play(7, { offBy: 1 }), 0);
});
