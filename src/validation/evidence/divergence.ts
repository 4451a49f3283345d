import { type Exchange, nameOfExchange } from "../../play/wire/connection.js";
import { firstDifference, parseAsWritten, showDifference } from "../../play/wire/json.js";
import type { Finding } from "../../support/finding.js";
import { isObject } from "../../support/json.js";
import { type CheckContext, perRun } from "../check.js";
import { measuredEpisode, replayPlan } from "./plan-episode.js";
import { withServer } from "./server.js";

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

/** Where two playings of one plan first part, as `view` shows their replies; undefined if they are the same. */
export function firstDivergence(
  context: CheckContext,
  first: Exchange[],
  second: Exchange[],
  view = comparable,
): Divergence | undefined {
  // Episodes of different lengths part earlier, at `done`.
  for (const [index, exchange] of first.entries()) {
    const other = second[index];
    if (!other || other.raw === exchange.raw) continue;
    const difference = firstDifference(view(context, exchange), view(context, other));
    if (difference)
      return { where: nameOfExchange(exchange), pointer: difference.pointer, values: showDifference(difference) };
  }
  return undefined;
}

export const divergenceFinding = (what: string, { where, pointer, values }: Divergence, fix: string): Finding => ({
  message: `${what} at ${where}, ${pointer}: ${values[0]}, then ${values[1]}.`,
  fix,
});

/** The plan, played again on a new connection. */
export const repeatedEpisode = perRun(async (context): Promise<Exchange[]> => {
  const { plan } = await measuredEpisode(context);
  return withServer(context, (server) => replayPlan(server, plan));
});

/** How that differs from its first playing. */
export const repeatDivergence = perRun(
  async (context): Promise<Divergence | undefined> =>
    firstDivergence(context, (await measuredEpisode(context)).exchanges, await repeatedEpisode(context)),
);
