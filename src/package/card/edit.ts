import { parseDocument } from "yaml";
import { parseCard } from "./card.js";

/**
 * Sets values in a README's front matter, which is added if there is none; `undefined` removes a key. Comments, other
 * values and the text below stay. Takes and returns text with `\n` line ends.
 */
export function setCardValues(readme: string, values: Record<string, unknown>): string {
  const { span, values: present } = parseCard({ text: readme, encoding: "utf-8", bom: false, lineEnd: "\n" });
  const changes = Object.entries(values).filter(
    ([key, value]) => JSON.stringify(present[key]) !== JSON.stringify(value),
  );
  if (changes.length === 0) return readme;
  const before = span ? readme.slice(span.start, span.end) : "";
  // With `compat`, a text such as "yes" is quoted for those who read YAML 1.1.
  const document = parseDocument(before, { compat: "yaml-1.1", uniqueKeys: false });
  for (const [key, value] of changes) {
    if (value === undefined) document.delete(key);
    // A plain value would inherit the old one's quotes.
    else document.set(key, document.createNode(value));
  }
  const after = document.toString({
    lineWidth: 0,
    doubleQuotedAsJSON: true,
    flowCollectionPadding: false,
    indentSeq: !/^- /m.test(before),
  });
  if (span) return readme.slice(0, span.start) + after + readme.slice(span.end);
  return `---\n${after}---\n${readme && `\n${readme}`}`;
}
