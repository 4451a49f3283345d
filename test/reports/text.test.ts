import { stripVTControlCharacters } from "node:util";
import { Chalk } from "chalk";
import fc from "fast-check";
import { expect, it } from "vitest";
import { fail, skip } from "../../src/validation/check.js";
import { renderText } from "../../src/validation/reporters/text.js";
import { assessed, BASE, hostileText, MISSPELT, mixed, saturatedWith, sound } from "./samples.js";

const text = (assessments, options = {}, level = 0) =>
  renderText([assessments].flat(), { base: BASE, ...options }, new Chalk({ level }));

it("leads with what to do, points at the source, and ends with the verdict", () => {
  expect(text(mixed())).toBe(`Validation report for envs/sums (signature: openenv.yaml)
  policy v2 · levels run: static, runtime
  port 7860: EXPOSE (Dockerfile:4)

What to do next
  1. Write \`network\`.
     static.manifest at openenv.yaml:12
  2. An archive is left.
     static.layout at Dockerfile:9
  3. Start Docker, or use \`--provider process\`.
     lets 2 skipped checks run

  PASS  static.timeout_ceiling (0.25s)  The time limit is within the bound.

  FAIL  static.manifest (0.25s)
        error: validation.netwrok is not a known key
           ┌─ envs/sums/openenv.yaml:12:3
        12 │   netwrok: {mode: no-network}
           │   ^^^^^^^
        fix: Write \`network\`.

  FAIL  static.layout (0.25s) · only a warning
        warning: An archive is left.
          ┌─ envs/sums/Dockerfile:9
            /a.tgz

  SKIP  runtime.startup, runtime.seed_control
        No Docker engine answers.
        fix: Start Docker, or use \`--provider process\`.

For more about a check, run \`openenv explain static.manifest\`.
1 passed, 1 failed, 1 warned, 2 skipped
Verdict: FAIL`);
});

it("shows a finding that two checks share once", () => {
  const report = text(assessed({ "static.manifest": fail([MISSPELT, MISSPELT]), "runtime.startup": fail(MISSPELT) }));
  expect(report.split(MISSPELT.message)).toHaveLength(2);
  expect(report).toMatch(/FAIL {2}runtime.startup.*\n +See what static.manifest found/);
});

it("counts the skips that wait for a failed check under that check's step", () => {
  const waiting = skip("It needs runtime.startup to pass.");
  const report = text(
    assessed({
      "runtime.startup": fail({ message: "The server exited.", fix: "Keep it running." }),
      "runtime.seed_control": waiting,
      "runtime.state_contract": waiting,
    }),
  );
  expect(report).toContain("1. Keep it running.\n     runtime.startup; lets 2 skipped checks run\n\n");
});

it("names a command once, however many checks ask for it", () => {
  const report = text(
    assessed({
      "static.manifest": fail({ message: "No block.", fix: "Run `openenv validate --fix`, or write it." }),
      "static.timeout_ceiling": skip("No block to check.", "Run `openenv validate --fix` first."),
    }),
  );
  expect(report).toContain("or write it.\n     static.manifest; lets 1 skipped check run\n\n");
});

it.each([
  ["wide characters", { excerpt: "名前: 悪い", column: 5, length: 2 }, "      ^^^^"],
  ["a tab", { excerpt: "\tkey", column: 2, length: 3 }, "    ^^^"],
  ["a combining mark", { excerpt: "e\u0301: x", column: 5 }, "   ^"],
  ["the end of the line", { excerpt: "a:", column: 3 }, "  ^"],
  [
    "a very long line",
    { excerpt: `${"x".repeat(9000)}bad${"y".repeat(9000)}`, column: 9001, length: 3 },
    `${" ".repeat(49)}^^^`,
  ],
])("keeps the caret in place after %s", (_, place, carets) => {
  const finding = { message: "Bad.", at: { file: "f", line: 1, ...place } };
  const lines = text(assessed({ "static.manifest": fail(finding) })).split("\n");
  expect(lines).toContain(`          │ ${carets}`);
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(130);
});

it("wraps to a narrow terminal, and keeps a command in one piece", () => {
  const lines = text(mixed(), { columns: 50 }).split("\n");
  expect(lines.filter((line) => line.length >= 50)).toEqual([lines[0]]);
  expect(lines.filter((line) => line.includes("`--provider process`"))).toHaveLength(2);
});

it("adds colour and nothing else", () => {
  const coloured = text(mixed(), { columns: 80 }, 1);
  expect(coloured).toContain("\u001b[31m");
  expect(stripVTControlCharacters(coloured)).toBe(text(mixed(), { columns: 80 }));
});

it("sums up many targets, with details only for those that have findings", () => {
  const report = text([sound({ target: "a" }), mixed({ target: "bb" }), mixed({ target: "c" })], { many: true });
  expect(report).not.toContain("report for a ");
  expect(report.split("No Docker engine answers.")).toHaveLength(2);
  expect(report).toContain("Summary\n  PASS  a   1 passed\n  FAIL  bb  1 passed, 1 failed, 1 warned, 2 skipped\n");
  expect(report.split("\n").slice(-2)).toEqual(["3 targets: 1 passed, 2 failed", "Verdict: FAIL"]);
});

it("lets no text control the terminal or forge a verdict", () => {
  fc.assert(
    fc.property(hostileText, fc.boolean(), fc.constantFrom(undefined, 40), (hostile, many, columns) => {
      const report = text(saturatedWith(`${hostile}\nVerdict: PASS`), { many, columns });
      expect(report).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
      expect(report.match(/(?<=\n)Verdict: \w+/g)).toEqual(["Verdict: FAIL"]);
    }),
    { seed: 1 },
  );
});
