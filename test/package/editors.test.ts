import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseCard } from "../../src/package/card/card.js";
import { setCardValues } from "../../src/package/card/edit.js";
import { addToFinalStage, replaceBaseImage } from "../../src/package/dockerfile/edit.js";

describe("setCardValues", () => {
  it("keeps comments, other values and the text", () => {
    const card = (lines) => `---\n# mine\ntitle: 'A: b' # why\ntags:\n- x\n${lines}---\n# Text\n---\nmore`;
    const edited = setCardValues(card('app_port: "1"\nbase_path: /web\n'), {
      app_port: 2,
      base_path: undefined,
      sdk: "docker",
    });
    expect(edited).toBe(card("app_port: 2\nsdk: docker\n"));
  });

  it("writes any text so that the Hub's YAML reads the same text back", () => {
    const title = fc.oneof(
      fc.string({ unit: "grapheme" }),
      fc.constantFrom("yes", "Off", "1.0", "1_000", "---", "a\n---\nb", "null"),
    );
    fc.assert(
      fc.property(
        title,
        fc.constantFrom("", "# Text\n", "---\n---\n", "---\n{sdk: docker}\n---\n"),
        (value, readme) => {
          expect(parseCard({ text: setCardValues(readme, { title: value }) }).values.title).toBe(value);
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe("replaceBaseImage", () => {
  it.each([
    [
      "FROM --platform=linux/amd64 a:1 AS builder\nFROM b:2\n",
      "FROM --platform=linux/amd64 new:3 AS builder\nFROM b:2\n",
    ],
    ["ARG B=a\nfrom ${B} as x\nFROM x\nFROM $B\n", "ARG B=a\nfrom new:3 as x\nFROM x\nFROM new:3\n"],
    ["# FROM a\nFROM \\\n  r.io:5000/a:1@sha256:00 \\\n  AS x", "# FROM a\nFROM \\\n  new:3 \\\n  AS x"],
    ["FROM a\nRUN <<END\nFROM a\nEND\n", "FROM new:3\nRUN <<END\nFROM a\nEND\n"],
  ])("changes only the image in %j", (before, after) => {
    expect(replaceBaseImage(before, "new:3")).toBe(after);
  });
});

it.each([
  ["FROM a\nHEALTHCHECK \\\n  CMD true\n", '\n# Start\nCMD ["x"]\n'],
  ["FROM a AS b\nCMD x\nFROM b\nRUN <<END\nCMD y\nEND\n", ""],
  ["FROM a\n", "ENTRYPOINT x\nCMD y"],
])("addToFinalStage adds a line after %j", (above, below) => {
  expect(addToFinalStage(above + below, "ENV A=1")).toBe(`${above}ENV A=1\n${below}`);
});
