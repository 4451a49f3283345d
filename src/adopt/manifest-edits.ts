import { isMap, isNode, isScalar, parseDocument, type YAMLMap } from "yaml";

const parse = (text: string) => parseDocument(text, { version: "1.1", uniqueKeys: false, logLevel: "silent" });

const lineStart = (text: string, index: number): number => text.lastIndexOf("\n", index - 1) + 1;

function lineEnd(text: string, index: number): number {
  const end = text.indexOf("\n", index - 1);
  return end < 0 ? text.length : end + 1;
}

function insertLines(text: string, map: YAMLMap, lines: string[], isTopLevel: boolean): string {
  const [start = 0, end = 0] = map.range ?? [];
  const indent = " ".repeat(start - lineStart(text, start));
  const [key, ...rest] = lines;
  const entry = (some: string[]): string => some.map((line) => `${indent}${line}\n`).join("");
  const empty = map.items.findLast((pair) => isScalar(pair.key) && `${pair.key.value}:` === key);
  if (empty && isScalar(empty.key) && isNode(empty.value)) {
    // The key is there with no value: what follows it on its line stays, but for a `null`.
    const [keyEnd, valueEnd] = [text.indexOf(":", empty.key.range?.[1]) + 1, empty.value.range?.[1] ?? 0];
    const kept = text.slice(0, keyEnd) + text.slice(/^\s*$/.test(text.slice(keyEnd, valueEnd)) ? keyEnd : valueEnd);
    const at = lineEnd(kept, keyEnd);
    return `${kept.slice(0, at).replace(/(?<!\n)$/, "\n")}${entry(rest)}${kept.slice(at)}`;
  }
  // Comments that close the file stay with what they follow.
  const at = isTopLevel && !/^\.\.\./m.test(text.slice(end)) ? text.length : lineEnd(text, end);
  const head = text.slice(0, at).replace(/(?<!\n)$/, "\n");
  const gap = isTopLevel && rest.length > 0 && !head.endsWith("\n\n") ? "\n" : "";
  return head + gap + entry(lines) + text.slice(at);
}

/**
 * Adds one entry, given as unindented lines, to the end of the mapping at `path`. Every other character stays, unless
 * the mapping is written in braces. Undefined if no mapping is written there.
 */
export function withEntry(text: string, path: string[], lines: string[]): string | undefined {
  const document = parse(text);
  const map = path.length === 0 ? document.contents : document.getIn(path, true);
  if (!isMap(map)) return undefined;
  if (!map.flow) return insertLines(text, map, lines, path.length === 0);
  const [pair] = (parse(lines.join("\n")).contents as YAMLMap).items;
  map.set(pair?.key, pair?.value);
  return document.toString({ lineWidth: 0 });
}

/** Puts a top-level value in quotes if YAML would not read it as text, as with `version: 1.0`. */
export function withQuotedText(text: string, key: string): string {
  const node = parse(text).get(key, true);
  if (!isScalar(node) || node.value === null || typeof node.value === "string" || !node.range) return text;
  const [start, end] = node.range;
  return `${text.slice(0, start)}"${text.slice(start, end)}"${text.slice(end)}`;
}
