import type { Blueprint } from "../blueprint.js";
import { EPISODE_PROTOCOL } from "../server/dialogues.js";
import { Sessions } from "../server/sessions.js";
import { resolveSettings } from "../server/settings.js";
import { closedByCaller } from "./failures.js";
import type { Transport } from "./transport.js";
import type { ConnectOptions } from "./types.js";

/** A session in this process. It passes the same frames as a socket, so it behaves as a server would. */
export function localTransport(blueprint: Blueprint, { signal, timeoutMs }: ConnectOptions): Transport {
  const settings = resolveSettings(blueprint, {
    port: 0,
    mode: "simulation",
    idleTimeoutMs: 0,
    stepTimeoutMs: timeoutMs,
  });
  const sessions = new Sessions(blueprint, settings);
  const dialogue = EPISODE_PROTOCOL.start(sessions.open({ outlivesSocket: false }), sessions);
  let closed = false;
  const close = (): Promise<void> => {
    closed = true;
    signal?.removeEventListener("abort", close);
    return sessions.closeAll();
  };
  signal?.addEventListener("abort", close);
  return {
    async send(request) {
      const reply = closed ? undefined : await dialogue.answer(request);
      signal?.throwIfAborted();
      if (typeof reply !== "string") throw closedByCaller();
      return reply;
    },
    describe: async (what) => structuredClone(what === "schema" ? sessions.blueprint.schemas : blueprint.metadata),
    close,
  };
}
