import {
  type Alias,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  type ScalarTag,
  type Tags,
  visit,
  type YAMLError,
} from "yaml";
import { type Place, placeInText } from "../../support/finding.js";
import { UnreadableFile } from "../files/read.js";

export const YAML_LIMITS = { bytes: 256 * 1024, depth: 64, values: 100_000 };

/** A value with aliases and merge keys resolved, and where it is written. */
export interface YamlValue {
  value: unknown;
  /** A scalar's characters: `1.10` for the number 1.1. */
  source?: string | undefined;
  children?: Map<string, YamlValue>;
  span: Span;
  keySpan?: Span | undefined;
  /** An earlier entry with the same key was overridden. */
  repeated?: boolean;
}

type Span = readonly [start: number, end: number];

export interface YamlFile {
  root: YamlValue;
  find(path: readonly string[]): YamlValue | undefined;
  /** The place of a value; of its key if asked, or if it spans lines; of the nearest key above if it is missing. */
  placeOf(path: readonly string[], onKey?: boolean): Place;
}

/** What the library takes for a boolean or a number, but Python's YAML 1.1 takes for text, such as `y` and `.`. */
const TEXT_TO_PYTHON: Record<string, string> = {
  bool: "[yYnN]$",
  int: "[-+]?0[\\d_]*[89:]",
  float: "[^.]*$|[-+]?\\.(?![\\diInN])|[-+]\\.\\d|.*[eE]\\d",
};

/** Dates stay text too. */
const pythonTags = (tags: Tags): Tags =>
  (tags as ScalarTag[]).flatMap((tag) => {
    const kind = tag.tag.slice(tag.tag.lastIndexOf(":") + 1);
    if (kind === "timestamp") return [];
    const text = TEXT_TO_PYTHON[kind];
    return text && tag.test ? { ...tag, test: new RegExp(`^(?!${text})${tag.test.source}`) } : tag;
  });

let knownTags: Tags | undefined;

const spanOf = (node: unknown): Span => {
  const [start = 0, end = 0] = (node as Node | null)?.range ?? [];
  return [start, end];
};

function fixFor({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "Indent with spaces.";
  if (code === "MISSING_CHAR" || /end with a/.test(message))
    return "Close every bracket and quote, and follow each key with `: `.";
  if (code === "MULTIPLE_DOCS") return "Remove the `---` line and what follows it.";
  return "Check the indentation, and quote text that holds `: ` or ` #`, or that starts with a symbol.";
}

/** Parses `text`, or the part of it from `start` to `end`. Throws `UnreadableFile` if it is no YAML or past a limit. */
export function parseYaml(file: string, text: string, start = 0, end = text.length): YamlFile {
  const place = ([from, to]: Span): Place => placeInText(file, text, start + from, to - from);
  const refuse = (span: Span, message: string, fix: string): never => {
    throw new UnreadableFile({ code: "file.syntax", at: place(span), message, fix });
  };
  const tooDeep = (span: Span): never =>
    refuse(span, `is nested more than ${YAML_LIMITS.depth} levels deep`, "Flatten it, and let no alias hold itself.");

  // The library recurses, so runs that open many levels are turned away before it sees them.
  const source = text.slice(start, end);
  const run = /(?:[[{][ \n]*|[-?] +){200}/.exec(source);
  if (run) tooDeep([run.index, run.index + 1]);
  const document = parseDocument(source, {
    version: "1.1",
    customTags: (tags) => (knownTags ??= pythonTags(tags)),
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
  });
  const [error] = document.errors;
  const oddSpace = error && /(?<=^[ \t]{0,80}(?:[\w-]{1,80}:|-)?)[\u00a0\u2007\u202f\u3000]/m.exec(source);
  if (oddSpace)
    refuse(
      [oddSpace.index, oddSpace.index + 1],
      "is not valid YAML: this is a no-break or wide space",
      "Type a plain space in its place.",
    );
  // A bracket or quote that is never closed is noticed at the very end, where there is nothing to show.
  const lastCharacter = Math.max(source.trimEnd().length - 1, 0);
  if (error && error.pos[0] > lastCharacter) error.pos = [lastCharacter, lastCharacter + 1];
  if (error?.code === "RESOURCE_EXHAUSTION") tooDeep(error.pos);
  if (error)
    refuse(
      error.pos,
      `is not valid YAML: ${error.code === "MULTIPLE_DOCS" ? "it holds several documents" : error.message}`,
      source.startsWith("```", error.pos[0]) ? "Remove the Markdown fence." : fixFor(error),
    );

  const targets = new Map<Alias, Node | undefined>();
  if (source.includes("*")) {
    const anchors = new Map<string, Node>();
    visit(document, {
      Node(_, node, path) {
        if (path.length > 2 * YAML_LIMITS.depth + 2) tooDeep(spanOf(node));
        if (isAlias(node)) targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  let count = 0;
  function expand(node: unknown, depth: number): YamlValue {
    const span = spanOf(node);
    if (depth > YAML_LIMITS.depth) tooDeep(span);
    if (++count > YAML_LIMITS.values)
      refuse(span, `expands to more than ${YAML_LIMITS.values} values`, "Use fewer aliases.");
    if (isAlias(node)) {
      const target =
        targets.get(node) ??
        refuse(
          span,
          `has no anchor for the alias *${node.source}`,
          `Write &${node.source} above it, or quote the text.`,
        );
      return expand(target, depth + 1);
    }
    if (isSeq(node)) {
      const items = node.items.map((item) => expand(item, depth + 1));
      return {
        value: items.map(({ value }) => value),
        children: new Map(items.map((item, index) => [String(index), item])),
        span,
      };
    }
    if (!isMap(node)) return isScalar(node) ? { value: node.value, source: node.source, span } : { value: null, span };
    const children = new Map<string, YamlValue>();
    const own = new Set<string>();
    for (const pair of node.items) {
      const key = expand(pair.key, depth + 1);
      const child = expand(pair.value, depth + 1);
      const name = key.source ?? JSON.stringify(key.value);
      if (name !== "<<") {
        child.keySpan = key.span;
        child.repeated = own.has(name);
        children.set(name, child);
        own.add(name);
        continue;
      }
      for (const merged of Array.isArray(child.value) ? (child.children?.values() ?? []) : [child]) {
        const entries =
          merged.children ??
          refuse(merged.span, "merges something that is not a mapping", "Give `<<` an alias of a mapping.");
        for (const [mergedName, entry] of entries) if (!children.has(mergedName)) children.set(mergedName, entry);
      }
    }
    return { value: Object.fromEntries([...children].map(([name, { value }]) => [name, value])), children, span };
  }

  const root = expand(document.contents, 0);
  const find: YamlFile["find"] = (path) =>
    path.reduce<YamlValue | undefined>((parent, key) => parent?.children?.get(key), root);
  const placeOf: YamlFile["placeOf"] = (path, onKey = false) => {
    if (path.length === 0) return { file, line: place(root.span).line };
    const found = find(path);
    if (!found) return placeOf(path.slice(0, -1), true);
    const written = source.slice(...found.span);
    const isInline = written !== "" && !written.includes("\n");
    return place(found.keySpan && (onKey || !isInline) ? found.keySpan : found.span);
  };
  return { root, find, placeOf };
}
