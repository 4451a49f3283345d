import { defineEnvironment } from "openenv-cli/runtime";
import * as z from "zod";
import { Interpreter } from "./interpreter.js";
import { makeProblem } from "./problems.js";

const DEFAULT_IMPORTS = "json collections datetime itertools math queue random re stat statistics time unicodedata";
const OUTPUT_CHARACTERS = 20_000;
const MEMORY_BYTES = 512 * 2 ** 20;

/** `additionalImports` holds for every episode; a reset's `additional_imports` adds to it for one. */
export const codingEnvironment = (additionalImports: string[] = []) =>
  defineEnvironment({
    name: "coding",
    version: "0.1.0",
    description: "Run Python to answer a question about a list",
    // Each session has a Python process.
    maxSessions: 32,

    action: z.object({ code: z.string().max(100_000).describe("Python to run") }),
    observation: z.object({ stdout: z.string(), stderr: z.string(), exit_code: z.int() }),
    publicState: z.object({ last_exit_code: z.int() }),
    resetOptions: z.object({
      additional_imports: z.array(z.string()).default([]),
      timeout_s: z.number().positive().max(50).default(10),
      max_steps: z.int().min(1).default(20),
    }),

    reset({ random, options, defer }) {
      const { numbers, question, answer } = makeProblem(random);
      const python = new Interpreter({
        variables: { numbers },
        imports: [...new Set([...DEFAULT_IMPORTS.split(" "), ...additionalImports, ...options.additional_imports])],
        timeoutMs: options.timeout_s * 1000,
        outputCharacters: OUTPUT_CHARACTERS,
        memoryBytes: MEMORY_BYTES,
      });
      defer(() => python.close());
      const stdout = `The Python variable \`numbers\` is a list of integers. Find ${question}, and call submit() with it.\n`;
      return {
        // The answer stays in this process, out of the snippets' reach.
        state: { python, answer, maxSteps: options.max_steps, last_exit_code: 0 },
        observation: { stdout, stderr: "", exit_code: 0 },
      };
    },

    async step({ state, action, stepCount }) {
      const { submitted, ...observation } = await state.python.run(action.code);
      state.last_exit_code = observation.exit_code;
      const solved = submitted !== null && Number(submitted) === state.answer;
      return { observation, reward: Number(solved), done: submitted !== null || stepCount >= state.maxSteps };
    },
  });
