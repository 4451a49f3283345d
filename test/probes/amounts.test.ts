import fc from "fast-check";
import { expect, it } from "vitest";
import { amountsIn, withAmounts } from "../../src/probes/records/amounts.js";
import { renamed } from "../../src/probes/records/casework.js";

const amount = fc.integer({ min: 20, max: 99_999 });
const writings = [(n) => n, String, (n) => `pay INV-4410 ${n}`, (n) => `pay("INV-4410", ${n})`];

it("changes an amount however it is written, and neither an id nor a number that was shown", () => {
  fc.assert(
    fc.property(amount, amount, fc.constantFrom(...writings), (own, shown, write) => {
      fc.pre(own !== shown);
      const episode = { actions: [{ value: write(own), limit: shown }], results: [{ observation: { shown } }] };
      expect(amountsIn(episode, 0)).toEqual([own]);
      expect(withAmounts(episode, 0, () => 1)).toEqual({ value: write(1), limit: shown });
    }),
    { seed: 1 },
  );
});

it("renames a record only where it stands whole", () => {
  const action = { command: 'mv /logs/a.log "/logs/a.log.1"', note: "constructor", ticket: 4088 };
  const pairs = [
    ["/logs/a.log", "/logs/b.log"],
    ["4088", "5120"],
  ];
  expect(renamed(action, pairs)).toEqual({ ...action, command: 'mv /logs/b.log "/logs/a.log.1"', ticket: 5120 });
});
