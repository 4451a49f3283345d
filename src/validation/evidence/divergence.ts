import type { Exchange } from "../../play/session/session.js";
import { nameOfExchange } from "../../play/session/session.js";
import { firstDifference, parseAsWritten, showDifference } from "../../play/wire/json.js";
import type { Finding } from "../../support/finding.js";
import { isObject } from "../../support/json.js";
import type { CheckContext } from "../check.js";

export interface Divergence {
  /** Such as "step 3". */
  where: string;
  pointer: string;
  values: [string, string];
}

/** A reply's `data` with its numbers as written. A judge's reward is left out, since it may vary. */
function comparable({ manifest }: CheckContext, { raw, request }: Exchange): unknown {
  const { data } = parseAsWritten(raw) as { data: unknown };
  return manifest.capabilities.llm_judged && request.type === "step" && isObject(data)
    ? { ...data, reward: null }
    : data;
}

/** Where two playings of one plan first part; undefined if they are the same. */
export function firstDivergence(context: CheckContext, first: Exchange[], second: Exchange[]): Divergence | undefined {
  // Episodes of different lengths part earlier, at `done`.
  for (const [index, exchange] of first.entries()) {
    const other = second[index];
    if (!other || other.raw === exchange.raw) continue;
    const difference = firstDifference(comparable(context, exchange), comparable(context, other));
    if (difference)
      return { where: nameOfExchange(exchange), pointer: difference.pointer, values: showDifference(difference) };
  }
  return undefined;
}

export const divergenceFinding = (what: string, { where, pointer, values }: Divergence, fix: string): Finding => ({
  code: "episode.nondeterministic",
  message: `${what} at ${where}, ${pointer}: ${values[0]}, then ${values[1]}.`,
  fix,
});
