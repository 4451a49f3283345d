import { tableAt } from "../../support/json.js";
import type { Package } from "../package.js";

const MAX_DEPTH = 4;

function asRange(value: unknown): [number, number] | undefined {
  const { min, max, minimum = min, maximum = max } = tableAt(value);
  const pair = Array.isArray(value) ? value : [minimum, maximum];
  return pair.length === 2 && pair.every(Number.isFinite) && pair[0] < pair[1] ? (pair as [number, number]) : undefined;
}

function* rangesIn(value: unknown, path: string[]): Generator<{ range: [number, number]; path: string[] }> {
  const range = asRange(value);
  if (range) yield { range, path };
  else if (typeof value === "object" && value && path.length < MAX_DEPTH)
    for (const [key, child] of Object.entries(value)) yield* rangesIn(child, [...path, key]);
}

/** The range of rewards that a manifest gives under keys of its author's own, and under which. */
export function statedRange({
  document,
}: Pick<Package, "document">): { range: [number, number]; key: string } | undefined {
  const { validation: _, ...own } = document ?? {};
  const found = [...rangesIn(own, [])]
    .map(({ range, path }) => ({ range, key: path.join(".") }))
    // What a baseline is expected to score is no range.
    .filter(({ key }) => /reward|score/i.test(key) && !/expected|baseline|component|breakdown|observation/i.test(key));
  const rank = ({ key }: { key: string }): number => key.split(".").length + (/reward/i.test(key) ? 0 : MAX_DEPTH);
  return found.sort((a, b) => rank(a) - rank(b))[0];
}
