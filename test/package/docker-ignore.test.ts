import fc from "fast-check";
import { expect, it } from "vitest";
import { parseDockerIgnore } from "../../src/package/files/docker-ignore.js";
import { UnreadableFile } from "../../src/package/files/read.js";

const rulesOf = (text) => parseDockerIgnore(text, ".dockerignore");

it.each([
  ["c++", "c++/main.cc", "ccc"],
  ["notes (1).txt", "notes (1).txt", "notes 1.txt"],
  ["a|b", "a|b", "a"],
  ["*.{js,ts}", "a.{js,ts}", "a.js"],
  ["[+a]x", "+x", "bx"],
  ["c*r", "constructor", "a/constructor"],
  ["**.log", "a/b.log/c", "a.logs"],
  ["**/*.json\n!a", "a/b.json", "a/b.txt"],
])("reads %s as Docker does", (pattern, ignored, kept) => {
  const { ignores } = rulesOf(pattern);
  expect([ignores(ignored), ignores(kept)]).toEqual([true, false]);
});

it.each(["foo[", "[z-a]", "![a"])("names the line of %s", (pattern) => {
  expect(() => rulesOf(`# a [ comment\n${pattern}\n`)).toThrow(/^\.dockerignore:2: has a malformed pattern/);
});

it("either matches or names a line, whatever the pattern", () => {
  const pattern = fc.string({ unit: fc.constantFrom(..."ab/*?[]^-!\\+(){}|$. "), maxLength: 8 });
  const property = fc.property(pattern, (text) => {
    let rules: ReturnType<typeof rulesOf>;
    try {
      rules = rulesOf(text);
    } catch (error) {
      return error instanceof UnreadableFile;
    }
    return typeof rules.ignores("a/b") === "boolean";
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
