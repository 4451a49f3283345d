import { resetData } from "../../package/manifest/plan.js";
import type { Exchange } from "../../play/wire/connection.js";
import { orFault, WireFault } from "../../play/wire/fault.js";
import type { JsonObject } from "../../support/json.js";
import { type CheckContext, CheckEnded, perRun, skip } from "../check.js";
import { measuredEpisode } from "./plan-episode.js";
import { withServer } from "./server.js";
import { playActions } from "./transcript.js";

/** A server that ignores frames that it does not know is given this long. */
const SILENCE_MS = 5000;
const MAX_TELEMETRY_BYTES = 9 * 1024 * 1024;

export const TELEMETRY_FIX =
  "Answer the validation_open and validation_read frames, as servers made by `openenv init` do; `openenv explain runtime.trajectory_record` shows them.";

/** An episode beside the server's own account of it. Nothing in `telemetry` is checked yet. */
export interface WatchedEpisode {
  exchanges: Exchange[];
  telemetry: JsonObject;
}

/** Plays the plan with telemetry open; undefined if the server offers none. */
export async function watchPlan(
  context: CheckContext,
  seed?: number,
  actionCount?: number,
): Promise<WatchedEpisode | undefined> {
  const { plan } = await measuredEpisode(context);
  return withServer(context, async (server) => {
    await using connection = await server.connect({
      maxReplyBytes: MAX_TELEMETRY_BYTES,
      maxBytes: 2 * MAX_TELEMETRY_BYTES,
    });
    const silence = setTimeout(() => connection.close(), SILENCE_MS);
    const open = { type: "validation_open", data: { schema_version: 1, token: server.token } };
    const opened = await orFault(connection.request(open, "validation_open")).finally(() => clearTimeout(silence));
    if (opened instanceof WireFault) return undefined;

    const exchanges = await playActions(connection, resetData(plan, seed), plan.actions.slice(0, actionCount));
    const read = { type: "validation_read", data: { schema_version: 1, capability: opened.data.capability } };
    return { exchanges, telemetry: (await connection.request(read, "validation")).data };
  });
}

export const watchedEpisode = perRun((context) => watchPlan(context));

/** Skips the check if the server offers no telemetry. */
export async function requireTelemetry(context: CheckContext): Promise<WatchedEpisode> {
  const watched = await watchedEpisode(context);
  if (!watched) throw new CheckEnded(skip("The server offers no validation telemetry.", TELEMETRY_FIX));
  return watched;
}
