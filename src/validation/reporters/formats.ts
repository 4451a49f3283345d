import type { Assessment } from "./assessment.js";

export interface RenderOptions {
  /** The folder that paths are shown from. */
  base: string;
  /** Whether several targets were asked for, however many were found. */
  many?: boolean | undefined;
  /** Whether skips and warnings fail the run. */
  strict?: boolean | undefined;
  /** The terminal's width. Without it no line is wrapped. */
  columns?: number | undefined;
}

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

export async function render(format: Format, assessments: Assessment[], options: RenderOptions): Promise<string> {
  return (await RENDERERS[format]())(assessments, options);
}
