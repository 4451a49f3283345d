#!/usr/bin/env node
// A perfect player, which shows that the full reward can be earned.
// The validator writes one JSON result a line, the reset's first, and reads one action a line.
import { createInterface } from "node:readline";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const send = (tool_name, input) => console.log(JSON.stringify({ type: "call_tool", tool_name, arguments: input }));

async function call(tool, input = {}) {
  send(tool, input);
  return JSON.parse((await lines.next()).value).observation.result.data;
}

// Each turn of this loop is one episode.
for await (const line of lines) {
  const { question } = JSON.parse(line).observation;
  const { orders } = await call("list_orders");
  let total_cents = 0;
  for (const { id } of orders.filter(({ customer }) => question.includes(customer))) {
    const order = await call("get_order", { id });
    if (order.status === "delivered") total_cents += order.cents;
  }
  send("submit_answer", { total_cents });
}
