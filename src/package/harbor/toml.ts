import { parse, TomlError } from "smol-toml";
import { type Place, placeInText } from "../../support/finding.js";
import type { JsonObject } from "../../support/json.js";
import { UnreadableFile } from "../files/read.js";

export const TOML_LIMITS = { bytes: 256 * 1024, depth: 64 };

/** A parsed file that knows where its keys are written. */
export interface LocatedDocument {
  value: JsonObject;
  /** The place of a key, or else of the nearest one above it. */
  placeOf(path: readonly string[]): Place;
}

const KEY_PART = /[\w-]+|"[^"\n]*"|'[^'\n]*'/g;
const KEY = `(?:${KEY_PART.source})(?:[ \\t]*\\.[ \\t]*(?:${KEY_PART.source}))*`;
const HEADER = new RegExp(`(\\[\\[?[ \\t]*)(${KEY})`, "y");
const ASSIGNMENT = new RegExp(`(${KEY})[ \\t]*=`, "y");
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#.*|[\s\S]/y;

const partsOf = (key: string): string[] => (key.match(KEY_PART) ?? []).map((part) => part.replace(/^["']|["']$/g, ""));

/** The first offset and length of each table and key in a text that is known to be valid TOML. */
function locateKeys(text: string): Map<string, [number, number]> {
  const spans = new Map<string, [number, number]>();
  const remember = (path: string[], offset: number, length: number): void => {
    for (let size = Math.min(path.length, TOML_LIMITS.depth); size > 0; size--) {
      const key = path.slice(0, size).join("\0");
      if (!spans.has(key)) spans.set(key, [offset, length]);
    }
  };
  const matchAt = (pattern: RegExp, offset: number): RegExpExecArray | null => {
    pattern.lastIndex = offset;
    return pattern.exec(text);
  };
  let table: string[] = [];
  let [offset, depth, startsStatement] = [0, 0, true];
  while (offset < text.length) {
    if (startsStatement) {
      const [, opening = "", header] = matchAt(HEADER, offset) ?? [];
      const [, key] = matchAt(ASSIGNMENT, offset) ?? [];
      if (header) {
        table = partsOf(header).slice(0, TOML_LIMITS.depth);
        remember(table, offset + opening.length, header.length);
      } else if (key) remember([...table, ...partsOf(key)], offset, key.length);
    }
    const token = matchAt(TOKEN, offset)?.[0] ?? " ";
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    if (token !== " " && token !== "\t") startsStatement = token === "\n" && depth === 0;
    offset += token.length;
  }
  return spans;
}

function fixFor(line: string): string {
  if (/__[A-Z_]+__|@@\w+@@|\{\{?\w+\}/.test(line)) return "Fill in the template's placeholder.";
  if (line.startsWith("```")) return "Remove the Markdown fence.";
  if (/[^\S \t]/.test(line)) return "Replace the non-breaking space with a plain one.";
  if (/[“”‘’]/.test(line)) return "Use straight quotes.";
  return 'Write each key once, as `key = value`, with text in quotes and numbers like 1.5: `name = "text"`.';
}

/** Throws `UnreadableFile` for a text that is no TOML, or is nested too deeply. */
export function parseToml(file: string, text: string): LocatedDocument {
  let value: JsonObject;
  try {
    value = parse(text, { maxDepth: TOML_LIMITS.depth, integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const above = text.split("\n", error.line - 1);
    const at = placeInText(file, text, above.reduce((sum, line) => sum + line.length + 1, 0) + error.column - 1);
    const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    throw new UnreadableFile({
      code: "file.syntax",
      at,
      message: `is not valid TOML: ${cause}`,
      fix: fixFor(at.excerpt ?? ""),
    });
  }
  const spans = locateKeys(text);
  const placeOf = (path: readonly string[]): Place => {
    if (path.length === 0) return { file };
    const span = spans.get(path.join("\0"));
    if (!span) return placeOf(path.slice(0, -1));
    const place = placeInText(file, text, ...span);
    // A variable's value may be a secret.
    return path.includes("env") ? { file, line: place.line } : place;
  };
  return { value, placeOf };
}
