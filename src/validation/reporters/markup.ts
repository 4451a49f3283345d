import { printable } from "../../support/text.js";

/** HTML or XML that is ready to write. Only `markup` and `trusted` make it, so that all else stays text. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

type Content = Markup | string | number | false | undefined | Content[];

// Besides control characters, XML forbids these two and half a surrogate pair.
const FORBIDDEN = /[\ufffe\uffff\p{Cs}]/gu;

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content === false || content === undefined) return "";
  return printable(String(content))
    .replace(FORBIDDEN, "\ufffd")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const markup = (parts: TemplateStringsArray, ...values: Content[]): Markup =>
  new Markup(parts.map((part, index) => part + sourceOf(values[index])).join(""));

/** For our own constants. */
export const trusted = (source: string): Markup => new Markup(source);
