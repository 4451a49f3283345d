import fc from "fast-check";
import { expect, it } from "vitest";
import { globMatcher } from "../../src/hub/changes.js";
import { checkRepoId } from "../../src/hub/repo-id.js";
import { imageNameFor, repoNameFor, tagFor } from "../../src/publish/names.js";
import { parseSecretsFile } from "../../src/publish/space/values.js";
import { isValidReference, isValidTag } from "../../src/support/image-reference.js";

const anyName = fc.oneof(
  fc.string({ unit: "grapheme" }),
  fc.string({ unit: fc.constantFrom(..."aB1_-. ", ".git"), size: "large" }),
);

it("makes a valid repository name, image name and tag of any text", () => {
  fc.assert(
    fc.property(anyName, (name) => {
      checkRepoId(repoNameFor(name), "name");
      expect(isValidReference(`r.io/${imageNameFor(name)}`)).toBe(true);
      expect(isValidTag(tagFor(name || "1"))).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it("keeps names readable, and apart", () => {
  expect(["echo_env", "Café Router (v2)"].map(imageNameFor)).toEqual(["echo_env", "cafe-router-v2"]);
  expect(repoNameFor("Model Routing")).toBe("Model-Routing");
  expect(imageNameFor("算术")).not.toBe(imageNameFor("迷宫"));
});

it.each([
  ["*", ["a.py", "old/b.py", "old/x/[c].txt", "(a+).md"]],
  ["*.py", ["a.py", "old/b.py"]],
  ["./old/", ["old/b.py", "old/x/[c].txt"]],
  ["**/[a-b].p?", ["a.py", "old/b.py"]],
  ["[!a]*.py", ["old/b.py"]],
  ["(a+).md", ["(a+).md"]],
  ["[z-a]", []],
])("--delete %s matches as a shell pattern", (glob, expected) => {
  expect(["a.py", "old/b.py", "old/x/[c].txt", "(a+).md"].filter(globMatcher(glob))).toEqual(expected);
});

it("reads a secrets file as people write .env files", () => {
  const text = '# keys\n\nexport A=1 # one\nB = \'x # y\'\nC="l1\\nl2"\nD="m1\nm2"\nE=\nF=a=b#c';
  expect(parseSecretsFile(text, "f")).toEqual({ A: "1", B: "x # y", C: "l1\nl2", D: "m1\nm2", E: "", F: "a=b#c" });
  expect(() => parseSecretsFile("A=1\nhunter2\n", "f")).toThrow(/^f:2 is not KEY=VALUE, or leaves a quote open\.$/);
  expect(() => parseSecretsFile('A= "open', "f")).toThrow("f:1");
  expect(parseSecretsFile("A= # to come\nB=#b\nC=  c ", "f")).toEqual({ A: "", B: "#b", C: "c" });
  expect(() => parseSecretsFile("A=1\nB=“b”", "f")).toThrow("f:2 has curly quotes");
});

it("reads back any quoted value", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."a \n\"'\\#=né") }), (value) => {
      expect(parseSecretsFile(`A="${value.replace(/["\\]/g, "\\$&")}"\n`, "f")).toEqual({ A: value });
    }),
    { seed: 1 },
  );
});
