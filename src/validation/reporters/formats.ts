import { withoutWorkflowCommands } from "../../support/workflow-commands.js";
import type { Assessment } from "./assessment.js";
import type { RenderOptions } from "./options.js";

type Renderer = (assessments: Assessment[], options: RenderOptions) => string;

const renderJson: Renderer = (assessments, { many }) => {
  const documents = assessments.map(({ document }) => document);
  return JSON.stringify(many ? documents : documents[0], null, 2);
};

const RENDERERS = {
  text: async () => (await import("./text.js")).renderText,
  json: async () => renderJson,
  sarif: async () => (await import("./sarif.js")).renderSarif,
  junit: async () => (await import("./junit.js")).renderJunit,
  github: async () => (await import("./github.js")).renderGithub,
  markdown: async () => (await import("./markdown.js")).renderMarkdown,
  html: async () => (await import("./html/page.js")).renderHtml,
} satisfies Record<string, () => Promise<Renderer>>;

export type Format = keyof typeof RENDERERS;

export const FORMATS = Object.keys(RENDERERS) as Format[];

const asJsonEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const asEntity = (character: string): string => `&#${character.charCodeAt(0)};`;

/** How a format writes a character in another way without changing what its reader gets. */
const ESCAPES: Partial<Record<Format, (character: string) => string>> = {
  json: asJsonEscape,
  sarif: asJsonEscape,
  junit: asEntity,
  html: asEntity,
};

export async function render(format: Format, assessments: Assessment[], options: RenderOptions): Promise<string> {
  const report = (await RENDERERS[format]())(assessments, options);
  // That format is made of workflow commands, and escapes each text itself.
  return format === "github" ? report : withoutWorkflowCommands(report, ESCAPES[format]);
}
