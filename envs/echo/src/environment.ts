import { defineEnvironment } from "openenv-cli/runtime";
import * as z from "zod";

const input = z.object({ message: z.string() });

export const environment = defineEnvironment({
  name: "echo",
  version: "0.1.0",
  description: "Two MCP tools that give back what they are sent",
  reset: () => ({ reward: 0, metadata: { status: "ready" } }),
  tools: {
    echo_message: {
      description: "Gives the message back.",
      input,
      run: ({ input: { message } }) => ({ result: message }),
    },
    echo_with_length: {
      description: "Gives the message back, with its length.",
      input,
      // Counted in code points, as Python does.
      run: ({ input: { message } }) => ({ result: { message, length: [...message].length } }),
    },
  },
});
