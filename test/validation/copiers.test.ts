import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { copiersOf, copy } from "../../src/validation/leaks/copiers.js";
import { DECODINGS } from "../../src/validation/leaks/decodings.js";
import { isFairPlace, standsAmongOptions } from "../../src/validation/leaks/fair-places.js";

describe("copying an answer", () => {
  it("finds a place that holds on another seed, in any disguise", () => {
    const word = fc.stringMatching(/^[a-z0-9]{3,12}$/);
    fc.assert(
      fc.property(
        word,
        word,
        fc.constantFrom(...DECODINGS.slice(0, -1)),
        fc.boolean(),
        (first, second, { encode }, isWrapped) => {
          const view = (answer) => ({ a: [{ "b/c": isWrapped ? `« ${encode(answer)} »` : encode(answer) }] });
          expect(copiersOf(view(first), first).map((copier) => copy(view(second), copier))).toContain(second);
        },
      ),
      { seed: 1 },
    );
  });

  it("does not take part of a longer number for the answer", () => {
    expect(copiersOf({ question: "What is 170 / 10?" }, "17")).toEqual([]);
  });

  it.each([
    [{ context: "The secret word is Trondheim." }, true],
    [{ prompt: "Ines moved to Trondheim when she was four. Where did she move to?" }, true],
    [{ prompt: "Which is in Norway: Trondheim or Lisbon?" }, true],
    [{ prompt: "Pick a city.\nA) Lisbon\nB) Trondheim" }, true],
    [{ cities: ["Lisbon", "Trondheim"] }, true],
    [{ passage: "It is cold there. Answer: Trondheim" }, false],
    [{ prompt: "Which city was the capital of Norway in 1100? (Trondheim)" }, false],
    [{ prompt: "Which city was the capital of Norway in 1100? Hint: try Trondheim" }, false],
    [{ correct_option: "Trondheim" }, false],
    [{ city: "Trondheim" }, false],
  ])("takes a fixed answer in %j as fair: %s", (observation, isFair) => {
    const view = { observation };
    const [copier] = copiersOf(view, "Trondheim");
    expect(isFairPlace(view, copier) || standsAmongOptions(view, copier)).toBe(isFair);
  });
});
