import { distinct } from "../../play/actions/leaves.js";

/** What a task wants its answers wrapped in, as in `\boxed{…}`. */
export interface Wrapper {
  before: string;
  after: string;
}

export const BARE: Wrapper = { before: "", after: "" };

const PLACEHOLDER = String.raw`<[\w |/-]{1,30}>|\.\.\.|…|\{\w*\}|\[[\w |/-]{1,30}\]|\b[A-Z]+\b|\d+`;

function tagWrappers(text: string): Wrapper[] {
  const closed = distinct([...text.matchAll(/<\/([\w-]{1,30})>/g)].map(([, tag]) => tag));
  const opened = distinct([...text.matchAll(/<([\w-]{1,30})> tags?/g)].map(([, tag]) => tag));
  const tags = distinct([...closed, ...opened]);
  const last = tags.at(-1);
  const earlier = tags.slice(0, -1).map((tag) => `<${tag}>\nLet me think about this for a moment.\n</${tag}>\n`);
  return last ? [{ before: `${earlier.join("")}<${last}>`, after: `</${last}>` }] : [];
}

/** The forms of an answer that a text shows, going by their punctuation. */
export function wrappersIn(text: string): Wrapper[] {
  const each = (pattern: RegExp, make: (groups: string[]) => Wrapper): Wrapper[] =>
    [...text.slice(0, 8000).matchAll(pattern)].map((match) => make(match.slice(1).map((group) => group ?? "")));
  return distinct([
    ...tagWrappers(text),
    ...each(/(\\[a-z]+\{)[^{}]*\}/gi, ([before = ""]) => ({ before, after: "}" })),
    ...each(/(#{3,}) /g, ([mark]) => ({ before: `${mark} `, after: "" })),
    ...each(
      new RegExp(String.raw`["'\x60]([^"'\x60\n{]{2,30}?)(?:${PLACEHOLDER})([^"'\x60\n]{0,10})["'\x60]`, "g"),
      ([before = "", after = ""]) => ({ before, after }),
    ),
    ...each(/((?:[A-Z][A-Za-z]+ )?[A-Z][A-Za-z]+:) ?(?:<[\w |/-]{1,30}>|\.\.\.|\[|\$|X\b|["'`])/g, ([label]) => ({
      before: `${label} `,
      after: "",
    })),
    ...each(/\{ ?"(\w+)": ?("?)/g, ([key, quote]) => ({ before: `{"${key}": ${quote}`, after: `${quote}}` })),
    ...each(/```(\w*)/g, ([language]) => ({ before: `\`\`\`${language}\n`, after: "\n```" })).slice(0, 1),
    ...each(/(?<![\w\]])\[[\w<> ]{1,20}\]/g, () => ({ before: "[", after: "]" })),
  ]);
}

const PIECE = /-?\d+(?:[.,]\d+)*|[\p{L}\p{N}_]+|./gsu;

export const piecesOf = (text: string): string[] => text.match(PIECE) ?? [];

function isBalanced(text: string): boolean {
  let depth = 0;
  for (const bracket of text.match(/[()]/g) ?? []) {
    depth += bracket === "(" ? 1 : -1;
    if (depth < 0) return false;
  }
  return depth === 0;
}

/** What different texts have in common at both ends, in whole words. */
export function commonWrapper(texts: string[]): Wrapper {
  const lists = texts.map(piecesOf);
  const [first = []] = lists;
  const room = Math.min(...lists.map(({ length }) => length)) - 1;
  let [head, tail] = [0, 0];
  while (head < room && lists.every((pieces) => pieces[head] === first[head])) head++;
  while (head + tail < room && lists.every((pieces) => pieces.at(-1 - tail) === first.at(-1 - tail))) tail++;
  const [before, after] = [first.slice(0, head).join(""), first.slice(first.length - tail).join("")];
  // Formulas may all begin with a bracket by chance, and close it at different places.
  return texts.every((text) => isBalanced(text.slice(before.length, text.length - after.length)))
    ? { before, after }
    : { before: before.replace(/\(+$/, ""), after: after.replace(/^\)+/, "") };
}
