import * as z from "zod";
import { defineEnvironment } from "../vendor/openenv.js";
import { deliveredTotal, makeShop } from "./orders.js";

export const environment = defineEnvironment({
  name: "my-env",
  version: "0.1.0",
  description: "Answer a question about orders, using MCP tools",

  observation: z.object({ question: z.string() }),

  // Draw everything from `random`, so that one seed always gives one episode. `state` never leaves the server.
  reset({ random }) {
    const { orders, customer } = makeShop(random);
    const theirs = orders.filter((order) => order.customer === customer);
    const question = `How many cents did customer ${customer} spend on orders that were delivered?`;
    const answer = deliveredTotal(theirs);
    return {
      state: { orders, question, answer, lookupsNeeded: theirs.length, lookups: 0, solved: false },
      observation: { question },
    };
  },

  // List each tool under `declared_tools` in openenv.yaml too.
  tools: {
    read_question: {
      description: "Gives the question to answer.",
      run: ({ state }) => ({ result: state.question }),
    },
    list_orders: {
      description: "Lists every order's id and customer.",
      run: ({ state }) => ({ result: { orders: state.orders.map(({ id, customer }) => ({ id, customer })) } }),
    },
    get_order: {
      description: "Gives one order's status and amount in cents.",
      input: z.object({ id: z.int().min(1) }),
      run({ state, input }) {
        state.lookups++;
        const order = state.orders.find(({ id }) => id === input.id);
        // What a tool throws goes back to the agent, and the episode goes on.
        if (!order) throw new Error(`There is no order ${input.id}.`);
        return { result: order };
      },
    },
    submit_answer: {
      description: "Answers the question, and ends the episode.",
      input: z.object({ total_cents: z.int().min(0) }),
      run({ state, input }) {
        state.solved = input.total_cents === state.answer;
        return { result: state.solved ? "Correct." : "Wrong.", done: true };
      },
    },
  },

  // The rubric's score is each step's reward. Thrift pays only with the right answer, or doing nothing would earn it.
  rubric: ({ weightedSum }) =>
    weightedSum({
      correct: [0.8, ({ state }) => state.solved],
      thrifty: [0.2, ({ state }) => state.solved && state.lookups <= state.lookupsNeeded],
    }),
});
