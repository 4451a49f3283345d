export const TEMPLATES = {
  typescript: { summary: "A guessing game in TypeScript", toolchain: "node", startAt: "src/environment.ts" },
  mcp: { summary: "A task solved with MCP tools, in TypeScript", toolchain: "node", startAt: "src/environment.ts" },
  python: { summary: "A guessing game on the Python server", toolchain: "python", startAt: "server/environment.py" },
  harbor: { summary: "A Harbor task: an instruction, a container, tests", toolchain: null, startAt: "instruction.md" },
  dataset: {
    summary: "Questions and answers from a data file, in Python",
    toolchain: "python",
    startAt: "server/grader.py",
  },
} as const;

export type TemplateName = keyof typeof TEMPLATES;
export type Toolchain = NonNullable<(typeof TEMPLATES)[TemplateName]["toolchain"]>;

export const TEMPLATE_NAMES = Object.keys(TEMPLATES) as TemplateName[];
export const DEFAULT_TEMPLATE: TemplateName = "typescript";

/** The name that templates carry, and that a scaffold gets when none is given. */
export const PLACEHOLDER_NAME = "my-env";
