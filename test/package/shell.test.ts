import fc from "fast-check";
import { expect, it } from "vitest";
import { walkShell } from "../../src/package/dockerfile/shell.js";

function splitShell(script) {
  const commands = [];
  walkShell(script, { variables: new Map(), exists: (path) => path === "uv.lock", run: (one) => commands.push(one) });
  return commands;
}
const wordsOf = (script) => splitShell(script).map(({ words }) => words);

it.each([
  ["a 'b c' \"d e\" f\\ g", [["a", "b c", "d e", "f g"]]],
  ["a && b || c; d | e", [["a"], ["b"], ["c"], ["d"], ["e"]]],
  ["a \\\n  b # c && d\ne#f", [["a", "b"], ["e#f"]]],
  ["pip install 'x>=1' y>=2 2>&1 </dev/null", [["pip", "install", "x>=1", "y"]]],
  [
    'sh -c "$(curl u)"',
    [
      ["curl", "u"],
      ["sh", "-c", "$(…)"],
    ],
  ],
  [
    "bash <(curl u) `id -u`",
    [
      ["curl", "u"],
      ["id", "-u"],
      ["bash", "$(…)", "$(…)"],
    ],
  ],
  ["V=1.2; get v$V ${W:-3} $UNSET '$V'", [["V=1.2"], ["get", "v1.2", "3", "$UNSET", "$V"]]],
  ['L="a b"; get $L "$L"', [["L=a b"], ["get", "a", "b", "a b"]]],
  ["(cd a && b)", [["cd", "a"], ["b"]]],
  ["a \\ \r\n b\r\nc", [["a", "b"], ["c"]]],
  ["case $X in a|b) one;; *) two;; esac; for i in 1 2; do three; done", [["one"], ["two"], ["three"]]],
  ["if [[ -f a.lock ]]; then V=1; elif [[ -f uv.lock ]]; then b $V; else c; fi", [["b", "$V"]]],
  ["if has uv; then a; else b; fi", [["has", "uv"], ["a"], ["b"]]],
])("splits %j", (script, expected) => {
  expect(wordsOf(script)).toEqual(expected);
});

it("keeps a here-document apart from the commands", () => {
  expect(splitShell("cat > r.txt <<'EOF'\npip install x\nEOF\nnext")).toMatchObject([
    { words: ["cat"], output: "r.txt", heredoc: { text: "pip install x\n", line: 1 } },
    { words: ["next"], line: 3 },
  ]);
});

it("knows the line of a command in nested backticks", () => {
  expect(splitShell("a\n\nb `c \\`d\\``").map(({ line }) => line)).toEqual([0, 2, 2, 2]);
});

it("gives back any words that were quoted", () => {
  const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const roundTrip = fc.property(fc.array(fc.string(), { minLength: 1 }), (words) => {
    expect(wordsOf(words.map(quote).join(" "))).toEqual([words]);
  });
  fc.assert(roundTrip, { seed: 1 });
});

it("comes to an end on any text", () => {
  const text = fc.string({ unit: fc.constantFrom(..."a1 \n\t\v\u00a0\\'\"`$(){}<>&|;#=-"), maxLength: 60 });
  const ends = fc.property(text, (script) => splitShell(script).every(({ words }) => words.length > 0));
  fc.assert(ends, { seed: 1, numRuns: 3000 });
  for (const opener of ["$(", "(", "{ ", "if ", "${a:-", '"$(', "$(("])
    expect(wordsOf(`first; ${opener.repeat(2000)}`)[0]).toEqual(["first"]);
});
