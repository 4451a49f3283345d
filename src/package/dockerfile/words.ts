export type Variables = ReadonlyMap<string, string>;

export interface ExpandOptions {
  /** The Dockerfile's escape character. */
  escapeWith?: string;
  /** Leave `$NAME` as it is written when nothing sets it, since a base image may. Otherwise it is empty. */
  keepUnknown?: boolean;
}

// Values that double at each line must not fill the memory.
const MAX_LENGTH = 65_536;
const MAX_NESTING = 32;
const NAME = /[A-Za-z_]\w*/y;
const BRACED = /([A-Za-z_]\w*)(:?[-+?]|##?|%%?|)/y;

function trim(value: string, operator: string, pattern: string): string {
  // One `*` at the inner end is all that Dockerfiles use in practice, as in `${VERSION%.*}`.
  const fromStart = operator.startsWith("#");
  const hasStar = fromStart ? pattern.startsWith("*") : pattern.endsWith("*");
  const literal = hasStar ? (fromStart ? pattern.slice(1) : pattern.slice(0, -1)) : pattern;
  if (!hasStar) {
    if (fromStart) return value.startsWith(literal) ? value.slice(literal.length) : value;
    return value.endsWith(literal) ? value.slice(0, value.length - literal.length) : value;
  }
  const index = fromStart === (operator.length === 1) ? value.indexOf(literal) : value.lastIndexOf(literal);
  if (index < 0) return value;
  return fromStart ? value.slice(index + literal.length) : value.slice(0, index);
}

function applyOperator(value: string | undefined, operator: string, operand: string): string | undefined {
  const isSet = operator.startsWith(":") ? Boolean(value) : value !== undefined;
  if (operator.endsWith("-")) return isSet ? value : operand;
  if (operator.endsWith("+")) return isSet ? operand : "";
  return value !== undefined && /^[#%]/.test(operator) ? trim(value, operator, operand) : value;
}

/** Splits text into words as Docker does, with quotes and escapes removed and variables filled in. */
export function expandWords(text: string, variables: Variables, options: ExpandOptions = {}): string[] {
  return scan(text, variables, options, true);
}

/** The same, keeping the text as one word. */
export function expandWord(text: string, variables: Variables, options: ExpandOptions = {}): string {
  return scan(text, variables, options, false)[0] ?? "";
}

function scan(
  text: string,
  variables: Variables,
  { escapeWith = "\\", keepUnknown = false }: ExpandOptions,
  split: boolean,
): string[] {
  let at = 0;
  const match = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const found = pattern.exec(text);
    if (found) at = pattern.lastIndex;
    return found;
  };

  function variable(depth: number): string {
    const start = at - 1;
    let value: string | undefined;
    if (text[at] === "{" && depth < MAX_NESTING) {
      at++;
      const [, name = "", operator = ""] = match(BRACED) ?? [];
      const operand = word((character) => character === "}", depth + 1);
      at++;
      value = applyOperator(variables.get(name), operator, operand);
    } else {
      const name = match(NAME)?.[0];
      value = name === undefined ? "$" : variables.get(name);
    }
    return value ?? (keepUnknown ? text.slice(start, at) : "");
  }

  function word(endsAt: (character: string) => boolean, depth: number): string {
    let result = "";
    let quote: string | undefined;
    while (at < text.length) {
      const character = text.charAt(at);
      if (!quote && endsAt(character)) break;
      at++;
      let piece = character;
      if (character === quote || (!quote && (character === '"' || character === "'"))) {
        quote = quote ? undefined : character;
        piece = "";
      } else if (quote !== "'" && character === "$") piece = variable(depth);
      else if (quote !== "'" && character === escapeWith && (!quote || `"$${escapeWith}`.includes(text.charAt(at))))
        piece = text.charAt(at++);
      if (result.length < MAX_LENGTH) result += piece;
    }
    return result;
  }

  if (!split) return [word(() => false, 0)];
  const words: string[] = [];
  while (match(/\s*(?=\S)/y)) words.push(word((character) => /\s/.test(character), 0));
  return words;
}
