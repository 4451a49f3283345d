import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "../support/cli.js";

export const PAGES = [
  "README.md",
  ...readdirSync(join(REPOSITORY, "docs"), { recursive: true })
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file.replaceAll("\\", "/")}`),
];

export const textOf = (path) => readFileSync(join(REPOSITORY, path), "utf8").replaceAll("\r\n", "\n");

export const FENCED = /^ *(`{3,}|~{3,})(\w*).*\n([\s\S]*?)^ *\1$/gm;

export const blocksOf = (page) =>
  [...textOf(page).matchAll(FENCED)].map(([, , language, code]) => ({ page, language, code }));

/** The one code block of a page that holds this text. Write both as literals, which coverage.test.ts looks for. */
export function block(page, text) {
  const found = blocksOf(page).filter(({ code }) => code.includes(text));
  if (found.length !== 1) throw new Error(`${found.length} code blocks of ${page} hold "${text}".`);
  return found[0].code;
}

/** The commands of a shell block, without comments. */
export const linesOf = (code) => code.split("\n").flatMap((line) => line.replace(/(^| +)# .*/, "") || []);

/** Puts the test's own addresses in place of the page's. One that has gone is an error, lest a real host be reached. */
export function adapted(code, replacements) {
  return Object.entries(replacements).reduce((result, [theirs, ours]) => {
    if (!result.includes(theirs)) throw new Error(`The example no longer holds "${theirs}".`);
    return result.replaceAll(theirs, ours);
  }, code);
}
