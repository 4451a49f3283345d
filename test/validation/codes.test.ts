import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { documentedCodes } from "../../src/validation/documentation.js";
import { builtInIds } from "../../src/validation/policy.js";
import { openenv } from "../support/cli.js";

/** The literals in the value of each `code:` property, so both sides of a choice count, or given first to a maker. */
const codesIn = (source) =>
  [...source.matchAll(/\b(?:code:|exploit\(|leak\(|launchFaults\(|unproven\()([^,;{}]*)/g)].flatMap(
    ([, value]) => value.match(/(?<=")[a-z_]+\.[a-z_]+(?=")/g) ?? [],
  );

const written = new Set(
  readdirSync("src", { recursive: true })
    .filter((file) => file.endsWith(".ts") && !file.startsWith("templates"))
    .flatMap((file) => codesIn(readFileSync(`src/${file}`, "utf8"))),
);
const documented = documentedCodes().map(({ code }) => code);

describe("the codes of findings", () => {
  it("are found in the source however they are chosen", () => {
    expect(codesIn('{ code: big\n ? "a.b" : "c.d_e", fix: "f.g" }; { code: "ENOENT" }')).toEqual(["a.b", "c.d_e"]);
  });

  it("each have a row under `## Findings` in docs/checks", () => {
    expect([...written].filter((code) => !documented.includes(code))).toEqual([]);
  });

  it("are documented only if they exist, once, and under no check's name", () => {
    expect(documented.filter((code) => !written.has(code))).toEqual([]);
    expect(documented.filter((code, index) => documented.indexOf(code) < index)).toEqual([]);
    expect(documented.filter((code) => builtInIds().includes(code))).toEqual([]);
  });

  it("each have a level, a cause and a fix", () => {
    const isWhole = ({ level, cause, fix }) => /fault|warning|note/.test(level) && cause && fix;
    expect(documentedCodes().filter((row) => !isWhole(row))).toEqual([]);
  });

  it("are explained by the command", async () => {
    const [known, mistyped] = await Promise.all(
      ["Pinning.stale-lockfile", "pinning.instal"].map((code) => openenv(["explain", code])),
    );
    expect(known.stdout).toMatch(
      /^pinning.stale_lockfile \(fault\)\nCause: The lockfile .*\nFix: Have .*\n`openenv explain static.dependency_pinning`/,
    );
    expect(mistyped).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Did you mean pinning.install?") });
  });
});
